// A loop that tries some number of times before it blocks or gives up.
//
// It has as many ways to succeed as it has turns, but they all meet again once its count is dead.
// So when one turn fails by a single read that changes nothing, the thread goes straight to its
// last turn, as if every turn between had read the same. The search still tries each value in the
// first.
//
// That is exact only if the count decides nothing but when the loop ends. To be sure of it, this
// keeps a copy of the thread for every count, and looks ahead from all of them with each value that
// the real thread reads. If they ever part, the search starts again without the reduction for that
// loop.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "instrumented/program_facts.hpp"
#include "instrumented/reductions/hooked_read.hpp"

namespace fencepost::detail::instrumented {

class bounded_spins {
 public:
  explicit bounded_spins(program_facts& facts) : facts_(facts) {}

  void begin_run();
  // Both are for the current thread, inside the read's hook. The first needs its visit in
  // loop_watch, and the second may change the thread's registers and stack.
  void before(const hooked_read& read);
  void after(const hooked_read& read, atomic_outcome outcome);

 private:
  enum class ending : std::uint8_t { goes_on, meets, fails, parts };

  // The copies, all at one operation of a turn.
  struct stage {
    ending how = ending::goes_on;
    int depth = 0;
    premises relied_on{};
    std::vector<platform::thread_copy> threads{};
    std::unordered_map<std::uint64_t, std::shared_ptr<stage>> next{};  // by the reply
  };

  struct loop {
    std::uintptr_t code = 0;
    std::shared_ptr<stage> start;
    std::vector<std::uint64_t> after_failure;  // the identity that each copy then comes to
  };

  struct turn {
    std::shared_ptr<const loop> of;
    std::shared_ptr<stage> at;
    std::uint32_t horizon = 0;
  };

  std::shared_ptr<loop> unroll(const hooked_read& read, std::uint64_t failing);
  std::shared_ptr<stage> stage_after(const turn& now, const platform::hook_reply& reply);
  void look_for_loop(const hooked_read& read, std::uint64_t value);

  program_facts& facts_;
  std::unordered_map<std::uint64_t, std::shared_ptr<loop>>
      loops_;  // by the state at the first turn
  std::size_t copies_ = 0;
  std::set<std::uintptr_t> looked_at_;
  std::array<turn, thread_numbers> turns_;
};

}  // namespace fencepost::detail::instrumented
