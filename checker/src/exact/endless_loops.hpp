// Loops that never repeat themselves, because each turn changes something, such as a count.
//
// Such a loop has no finite search. It is found when a thread reaches .max_steps in it, or has
// chosen an old value many times running, and the
// search starts again. From then on a thread that reads the same value at that site three turns
// running is either stopped there, or goes on for very many turns and is stopped after those. So
// the verdict is at best `bounded`.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "graph/event.hpp"
#include "runtime/search_context.hpp"

namespace fencepost::detail::exact {

class endless_loops {
 public:
  // What a thread is to do at a read.
  enum class turn : std::uint8_t { take, choose_length, repeat_last, stop };

  explicit endless_loops(search_context& context);

  // If the thread's last steps are turns of such a loop, the search learns of it.
  static void look_behind(const event& last, bool needs_old_values, search_context& context);
  // After a complete run. A loop that has ended by itself, soon enough, is to be searched whole.
  void look_for_ends(std::uint64_t run, search_context& context) const;

  bool any() const { return !periods_.empty(); }
  bool has_loop_at(const site& read) const { return periods_.contains(read.own_name); }

  // The rest is for a thread at such a site, whose last step is `last`, in the run with this
  // number.
  turn next_turn(const event& last, int thread, const site& at, std::uint64_t run);
  void took(const event& read);
  // False if its read changes the location, and so cannot be repeated without a step.
  bool can_be_long(int thread) const { return threads_[thread].is_idle; }
  void make_long(int thread);
  std::uint64_t last_value(int thread) const { return threads_[thread].values.back(); }
  std::uint32_t start_of_last_turn(int thread) const { return threads_[thread].last_read - 1; }

 private:
  struct progress {
    std::uint64_t run = 0;
    const site* at = nullptr;
    std::uint32_t last_read = 0;   // its index
    std::uint32_t turn_began = 0;  // the thread's steps then
    std::vector<std::uint64_t> values{};
    int repeats = 0;
    bool is_idle = false;
    bool has_been_long = false;
    std::uint32_t long_turns_left = 0;
  };

  std::size_t max_steps_;
  std::map<std::string, std::uint32_t> periods_;  // the steps of a turn, by the name of the site
  std::array<progress, thread_numbers> threads_;
};

}  // namespace fencepost::detail::exact
