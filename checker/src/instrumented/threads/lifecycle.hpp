// Starts and ends the model's threads: those of parallel(), and those that it starts itself.
#pragma once

#include <pthread.h>

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "exact/execution.hpp"
#include "instrumented/memory/plain_memory.hpp"
#include "instrumented/threads/thread_state.hpp"

namespace fencepost::detail::instrumented {

// Thrown to end a thread early.
struct thread_exit {
  void* value;
};

class thread_lifecycle {
 public:
  // Throws std::system_error if thread 0 cannot have its storage.
  thread_lifecycle(model_run& model, exact::execution& run, plain_memory& memory);

  // On thread 0. An execution is complete only when all its threads are.
  void run_main(const std::function<void()>& body);
  void run_group(const thread_group& group);

  // For a model that stands for a whole program. Threads that still wait when it has returned, and
  // has run its exit handlers, end with it.
  void end_as_process() { ends_as_process_ = true; }
  // On thread 0: ends the execution as exit(0) does, with the callers' locals still alive.
  [[noreturn]] void exit_process(bool runs_handlers);
  void call_before_each_thread(void (*function)()) { before_each_thread_ = function; }

  // Returns the new thread's number.
  int start(void* (*function)(void*), void* argument, place where);
  // Returns what its function did, or nothing if there is no such thread to join.
  std::optional<void*> join(int thread, place where);

  // False if there is no such thread to detach.
  bool detach(int thread);

  // A handle is the thread pointer, as in glibc, whose own calls therefore accept it.
  pthread_t handle_of(int thread) const { return states_[thread].storage->thread_pointer; }
  std::optional<int> number_of(pthread_t handle) const;

  // These run as the model ends: the first while its detached threads still may.
  void at_exit(destructor added);
  void after_all_threads(destructor added);

 private:
  struct started_thread {
    started_thread(thread_lifecycle& owner, void* (*start)(void*), void* given, place where)
        : threads(owner), function(start), argument(given), group{1, nullptr, this, where} {}

    thread_lifecycle& threads;
    void* (*function)(void*);
    void* argument;
    void* returned = nullptr;
    bool is_detached = false;
    thread_group group;
    exact::team team{group, true};
  };

  struct exit_handler {
    destructor handler;
    int thread;
    std::uint32_t step;
  };

  void give_storage(int thread);
  void begin_thread(const void* frame);
  void end_thread();
  void start_team(exact::team& started);
  void join_team(exact::team& joined, place where);
  void* join_started(int thread, place where);
  void end_other_threads();
  void join_detached_threads();
  void run_known_exit_handlers();

  model_run& model_;
  exact::execution& execution_;
  plain_memory& memory_;
  std::array<thread_state, thread_numbers> states_;
  std::array<started_thread*, thread_numbers> joinable_{};
  std::deque<started_thread> started_;
  std::vector<exit_handler> exit_handlers_;
  std::vector<destructor> last_handlers_;
  bool ends_as_process_ = false;
  void (*before_each_thread_)() = nullptr;
  std::array<void*, 5> after_exit_{};  // a buffer for __builtin_setjmp
};

}  // namespace fencepost::detail::instrumented
