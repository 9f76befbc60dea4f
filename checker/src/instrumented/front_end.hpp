// The exact engine's front end for code that is compiled with -fsanitize=thread, whose hooks are
// ours. Such a program may use the seam's checked types as well, so this extends that front end.
//
//   hooks/         what the compiler calls, and the library functions that access memory for it
//   system/        POSIX and Linux, one file for each kind of object
//   imports/       every other function of a system library: harmless, or refused
//   memory/        plain and atomic accesses
//   threads/       a thread's beginning and end, and its spin loops
//   reductions/    turns of loops that the search can leave out
//   machine_code/  accesses that no hook announces
#pragma once

#include <cstdint>

#include "instrumented/memory/atomic_memory.hpp"
#include "instrumented/memory/heap_reuse.hpp"
#include "instrumented/memory/plain_memory.hpp"
#include "instrumented/program_facts.hpp"
#include "instrumented/reductions/bounded_spins.hpp"
#include "instrumented/threads/lifecycle.hpp"
#include "seam/front_end.hpp"

namespace fencepost::detail::instrumented {

class front_end final : public seam::front_end {
 public:
  explicit front_end(const search_request& request);
  ~front_end() override;

  result search() override;
  void run_threads(const thread_group& group) override { threads_.run_group(group); }
  void freeing(const void* block, std::size_t size, place where) override;
  void* block_to_reuse(std::size_t size, std::size_t alignment, place where) override;
  void allocated(const void* block) override;
  void note_label(std::string_view label) override;
  void note_observation() override;
  void keep_conduct(bool wanted) override { memory_.conduct().keep(wanted); }
  std::span<const std::uint64_t> conduct_of(int thread) override {
    return memory_.conduct().of(thread);
  }
  bool list_frames(std::vector<std::uintptr_t>& frames, std::size_t most) override;
  bool checks_all_memory() const override { return true; }

  program_facts& facts() { return facts_; }
  bounded_spins& spins() { return spins_; }
  promotion& promotions() { return promotions_; }
  plain_memory& memory() { return memory_; }
  atomic_memory& atomics() { return atomics_; }
  thread_lifecycle& threads() { return threads_; }

 private:
  void call_body() override;

  program_facts facts_{*this};
  promotion promotions_{execution(), facts_};
  plain_memory memory_{execution(), context().state, promotions_};
  atomic_memory atomics_{execution(), context().state, memory_};
  heap_reuse reuse_{execution(), facts_, atomics_.values(), context().model.spurious != 0};
  bounded_spins spins_{facts_};
  thread_lifecycle threads_{*this, execution(), memory_};
};

// The rest is for hooks, which run on a thread's second stack.
inline front_end& this_run() { return *static_cast<front_end*>(running_model()); }
inline exact::execution& this_execution() { return this_run().execution(); }

place find_caller();

// For a function that is no hook: whether the model's own code has called it.
inline bool is_in_model() {
  return model_memory::entered != nullptr && fencepost_second_stack != nullptr;
}

// The user's line that led to this hook, looking past the standard library.
inline place caller() {
  // An operation that is being replayed already has its place.
  return this_execution().is_replaying() ? place{nullptr, this_thread().entry().return_address()}
                                         : find_caller();
}

// The hook, or the call that it stands for, accesses these bytes of the model's.
inline void reads(const void* address, std::size_t size) {
  if (size != 0) this_run().memory().access(address, size, memory_access::reads);
}
inline void writes(const void* address, std::size_t size) {
  if (size != 0) this_run().memory().access(address, size, memory_access::writes);
}

// Counts the runs of every search in this process.
std::uint64_t run_number();
bool is_compiled_by_clang();

}  // namespace fencepost::detail::instrumented
