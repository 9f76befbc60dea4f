// What a run that is being described notes at each step, so that its trace can use the program's
// own names: the calls that are under way, and the variables that are in scope.
//
// A stack's bytes belong to different variables at different times, so each note has a time.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include <fencepost/trace.hpp>

#include "platform/address_range.hpp"
#include "runtime/names/heap_map.hpp"
#include "runtime/step_note.hpp"
#include "support/thread_set.hpp"

namespace fencepost::detail::names {

// A variable, and for a local or a thread_local the thread whose it is.
struct found_variable {
  const variable* found = nullptr;
  int thread = 0;
  bool is_target = false;  // the variable is a pointer to an object that has no name
};

// Call its members inside an ordinary_heap.
class journal {
 public:
  // For the running thread. `object` is what it accesses, and `value` what it writes there.
  step_note observe(int thread, occasion why, const void* object = nullptr,
                    std::uint64_t value = 0);
  // For a plain access that no trace shows unless it races. Only recent ones are remembered.
  void observe_plain(int thread, std::uintptr_t code, const void* object);
  step_note plain_note(int thread, std::uintptr_t code, const void* object) const;

  // After the run.
  call_chain calls(int index) const;
  void walk_once_more();
  heap_map& heap() { return heap_; }
  found_variable variable_holding(std::uintptr_t address, std::uint32_t time);

 private:
  struct stack {
    std::vector<std::uintptr_t> return_addresses;
    std::optional<std::vector<variable>> variables{};
  };

  struct thread_history {
    std::vector<std::pair<std::uint32_t, int>> stacks;  // since that time
    // Each file's thread-local storage, after an address in that file.
    std::vector<std::pair<std::uintptr_t, platform::address_range>> storage;
  };

  int stack_with(const std::vector<std::uintptr_t>& frames);
  bool wants_type_of(std::uintptr_t address);
  void add_globals(std::vector<variable>& roots);
  found_variable local_holding(std::uintptr_t address, std::uint32_t time) const;
  found_variable thread_local_holding(std::uintptr_t address);
  const variable* global_holding(std::uintptr_t address);
  const variable* remember(const dwarf::static_variable* global, std::uintptr_t storage,
                           std::uintptr_t address);

  std::uint32_t time_ = 0;
  bool has_spawned_ = false;
  std::deque<stack> stacks_;
  std::unordered_map<std::uint64_t, int> stack_by_hash_;
  std::array<thread_history, thread_numbers> threads_;
  std::vector<variable> shared_variables_;  // thread 0's, when it last started threads
  std::set<const std::vector<dwarf::static_variable>*> units_;  // of the code that has run
  std::map<std::uintptr_t, variable> statics_;
  std::unordered_map<std::uintptr_t, int> walks_for_block_;
  std::vector<std::pair<std::uint64_t, step_note>> plain_notes_;
  std::vector<std::uintptr_t> frames_;
  heap_map heap_;
};

}  // namespace fencepost::detail::names
