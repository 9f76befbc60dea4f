// One execution as bytes, and the means to follow them.
//
// A schedule says nothing about the order in which the search met the execution, so it stays valid
// when the search changes. It is a run of LEB128 numbers: the format (1), the thread that failed, a
// fingerprint of the operations, and then for each stretch: a thread, how many operations it takes,
// and the distance and variant of the last of them (see search_tree::steer). The others take their
// defaults.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rc11/graph.hpp"

namespace fencepost::detail::rc11 {

// The events that ran after `run_start`, in the order in which they did.
std::vector<const event*> events_run_since(const graph& searched, std::uint64_t run_start);

// Numbers all the events from `tick` on, in some order in which they can run; returns the last.
std::uint64_t pretend_to_run(const graph& searched, std::uint64_t tick);

std::string encode_schedule(std::span<const event* const> in_order, int failed_thread);

class guide {
 public:
  struct turn {
    std::uint32_t distance = 0;
    std::uint8_t variant = 0;
  };

  // Nothing if the bytes are no schedule.
  static std::optional<guide> decode(std::string_view bytes);

  bool finished() const { return next_ == stretches_.size(); }
  // Whose turn it is; once finished, the thread that failed.
  int thread() const { return finished() ? failed_thread_ : stretches_[next_].thread; }
  std::uint64_t operations_taken() const { return taken_; }
  bool has_more_for(int thread) const;
  turn take(const event& operation);
  bool saw_the_same_operations() const { return finished() && seen_ == fingerprint_; }

 private:
  struct stretch {
    int thread;
    std::uint64_t count;
    turn last;
  };

  std::vector<stretch> stretches_;
  std::size_t next_ = 0;
  std::uint64_t taken_ = 0;
  int failed_thread_ = 0;
  std::uint32_t fingerprint_ = 0;
  std::uint32_t seen_ = 0;
};

}  // namespace fencepost::detail::rc11
