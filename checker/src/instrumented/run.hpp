// The second front end of the rc11 engine: code compiled with -fsanitize=thread, whose hooks are
// ours.
//
//   run.cpp      an execution's beginning and end, and its threads
//   memory.cpp   plain and atomic accesses
//   waiting.cpp  spin loops, locks, condition variables and clocks
//
// The files named hooks_*.cpp turn the compiler's hooks and the libraries' functions into these
// calls.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "instrumented/copy_small.hpp"
#include "instrumented/hooks/entry.hpp"
#include "instrumented/loop_watch.hpp"
#include "instrumented/memory/thread_storage.hpp"
#include "instrumented/shadow.hpp"
#include "instrumented/undo_log.hpp"
#include "rc11/explorer.hpp"

namespace fencepost::detail::instrumented {

// A value is its bytes, zero-extended; one of more than 8 bytes is its number from intern().
struct atomic_call {
  const void* address;
  std::size_t size;
  atomic_kind kind;
  std::uint64_t operand;
  std::memory_order order;
  std::uint64_t expected = 0;
  std::optional<std::memory_order> failure{};
  bool internal = false;  // part of a modelled library call, and so no site of the user's
};

// The file of the operations that stand for library calls.
inline constexpr const char* library_file = "<library>";

struct destructor {
  void (*run)(void* object);
  void* object;
};

// A base class, so that it exists before the explorer that refers to it.
struct wrapped_body {
  std::function<void()> body;
};

class run final : private wrapped_body, public rc11::explorer {
 public:
  explicit run(const search_request& request);
  ~run() override;

  result search() override;
  void run_threads(const thread_group& group) override;
  void freeing(const void* block, std::size_t size, place where) override;

  // The calls below are for hooks, on the second stack, except where they say otherwise.
  const entry_frame& entry() const {
    return reinterpret_cast<const entry_frame*>(self().storage->second_stack_top)[-1];
  }
  // The user's line that led to this hook, looking past the standard library.
  place caller() const {
    // An operation that is being replayed already has its place.
    return current_->next != nullptr ? place{nullptr, entry().return_address()} : find_caller();
  }

  void plain_access(const void* address, std::size_t size, std::uint8_t kind);
  // From a signal handler, for an instruction that has no hook.
  void unseen_access(const void* address, std::size_t size, bool writes, std::uintptr_t code);
  // Unoptimised, clang leaves an atomic load's own instruction behind its hook, with no user.
  bool is_dead_load(std::uintptr_t address, std::uintptr_t code) const;
  void before_unseen_write(const void* address, std::size_t size) {
    undo_.before_write(address, size);
  }
  atomic_outcome atomic_access(const atomic_call& call);
  // For a compiler whose hook calls every CAS strong, and so returns only the value that it read.
  void expect_weak_cas() { self().weak_cas_follows = true; }
  // Whether that CAS was weak and wrote nothing. One that had no hook, as in no_sanitize, was not.
  bool weak_cas_failed() {
    self().weak_cas_follows = false;
    return std::exchange(self().weak_cas_failed, false);
  }
  void thread_fence(std::memory_order order);
  std::uint64_t intern(const void* bytes, std::size_t size) {
    if (size > 8) return intern_wide(bytes, size);
    std::uint64_t value = 0;
    copy_small(&value, bytes, size);
    return value;
  }
  void copy_out(std::uint64_t value, void* bytes, std::size_t size) const {
    copy_small(bytes, size <= 8 ? static_cast<const void*>(&value) : wide_values_[value]->data(),
               size);
  }

  // The thread's next load blocks until it reads something other than these bytes.
  void expect_wait(const void* old, std::size_t size);
  void wait_for_change(const void* address, std::size_t size);
  void notify_waiters(const void* address, std::size_t size, bool all);
  // `trying` returns false instead of waiting.
  bool acquire_mutex(const void* mutex, bool recursive, bool trying);
  void release_mutex(const void* mutex, bool recursive);
  bool wait_on_condition(const void* condition, const void* mutex, bool timed);
  void signal_condition(const void* condition, bool all);
  // Looks for a loop, as a read does. For a modelled call that may fail without changing anything.
  void poll(const void* address) { watch_for_loop({reinterpret_cast<std::uintptr_t>(address)}); }

  std::int64_t read_clock();

  // Threads are known by their threads.
  int start_thread(void* (*function)(void*), void* argument);
  void* join_thread(int number);

  void at_thread_exit(destructor added);
  void at_exit(destructor added);
  std::size_t create_key(void (*destroy)(void*));
  void*& value_of_key(std::size_t key);

 private:
  static constexpr std::int64_t plain_accesses_between_looks = 50'000;
  // Above those of keys that were made before the model ran.
  static constexpr std::size_t first_key = 1 << 16;

  struct library_thread {
    library_thread(void* (*start)(void*), void* given, place where)
        : function(start), argument(given), group{1, nullptr, this, where} {}

    void* (*function)(void*);
    void* argument;  // and then its result
    thread_group group;
    team members{group, true};
    const rc11::event* spawned_by = nullptr;
  };

  struct thread_state {
    const thread_storage* storage = nullptr;
    const std::byte* deepest = nullptr;          // of its stack, in any run
    const std::byte* users_stack_top = nullptr;  // the frames above it are the checker's
    bool only_replays = false;  // the graph has all its steps, so no loop of its can be new
    library_thread* started_as = nullptr;
    loop_watch loops;
    std::int64_t plain_budget = 0;  // accesses before it looks for a loop among plain ones
    std::uint32_t unseen_accesses = 0;
    std::size_t atomic_size = 0;  // of the operation in progress
    std::uint64_t last_read = 0;
    std::optional<std::uint64_t> awaited{};
    bool weak_cas_follows = false;
    bool weak_cas_failed = false;
    std::vector<destructor> destructors;
    std::map<std::size_t, void*> keys;
  };

  thread_state& self() { return *self_; }
  const thread_state& self() const { return *self_; }

  // run.cpp
  place find_caller() const;
  void run_whole_model();
  void begin_thread(const void* frame);
  void clear_stack();
  void end_thread();
  void start_team(team& started);
  void join_team(team& joined, place where);
  void join_detached_threads();
  void switching_to(const thread& next) override;

  // memory.cpp
  rc11::location& locate(const void* address, value_type type) override;
  std::uint64_t intern_wide(const void* bytes, std::size_t size);
  bool is_on_own_stack(const void* address) const;
  void record(const void* address, std::size_t size, std::uint8_t kind, std::uintptr_t code);
  bool record_quickly(const void* address, std::size_t size, std::uint8_t kind);
  void access_slowly(const void* address, std::size_t size, std::uint8_t kind);
  void note_plain_access(const void* address, std::size_t size, std::uint8_t kind);
  void before_shared_write(const void* address, std::size_t size);
  const rc11::event& cite(const void* address, const memory_access& access);
  [[noreturn]] void report(const void* address, const memory_access* earlier,
                           const memory_access* later);

  // waiting.cpp
  void watch_for_loop(std::initializer_list<std::uint64_t> arguments);

  const std::function<void()>& users_body_;
  std::uintptr_t home_thread_pointer_;
  std::array<thread_state, thread_numbers> states_;
  thread_state* self_ = states_.data();
  bool careful_ = false;  // this run is being described, or has freed a block
  std::deque<library_thread> library_threads_;
  std::vector<destructor> exit_handlers_;
  std::vector<void (*)(void*)> key_destructors_;
  std::map<const void*, std::pair<int, int>> recursive_holds_;  // holder and depth
  shadow shadow_;
  undo_log undo_;
  std::map<std::string, std::uint64_t> interned_;
  std::vector<const std::string*> wide_values_;
  std::deque<rc11::event> cited_;
  source_place freed_at_;
};

inline run& this_run() { return *static_cast<run*>(running_model()); }

}  // namespace fencepost::detail::instrumented
