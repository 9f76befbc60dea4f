// Starts and ends the model's threads: those of parallel(), and those that it starts itself.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "exact/execution.hpp"
#include "instrumented/memory/plain_memory.hpp"
#include "instrumented/threads/thread_state.hpp"

namespace fencepost::detail::instrumented {

class thread_lifecycle {
 public:
  // Throws std::system_error if thread 0 cannot have its storage.
  thread_lifecycle(model_run& model, exact::execution& run, plain_memory& memory);

  // On thread 0. An execution is complete only when all its threads are.
  void run_main(const std::function<void()>& body);
  void run_group(const thread_group& group);

  // Returns the new thread's number.
  int start(void* (*function)(void*), void* argument, place where);
  // Returns what its function did, or nothing if there is no such thread to join.
  std::optional<void*> join(int thread, place where);

  void at_exit(destructor added);

 private:
  struct started_thread {
    started_thread(thread_lifecycle& owner, void* (*start)(void*), void* given, place where)
        : threads(owner), function(start), argument(given), group{1, nullptr, this, where} {}

    thread_lifecycle& threads;
    void* (*function)(void*);
    void* argument;
    void* returned = nullptr;
    thread_group group;
    exact::team team{group, true};
  };

  void give_storage(int thread);
  void begin_thread(const void* frame);
  void start_team(exact::team& started);
  void join_team(exact::team& joined, place where);
  void join_detached_threads();

  model_run& model_;
  exact::execution& execution_;
  plain_memory& memory_;
  std::array<thread_state, thread_numbers> states_;
  std::array<started_thread*, thread_numbers> joinable_{};
  std::deque<started_thread> started_;
  std::vector<destructor> exit_handlers_;
};

}  // namespace fencepost::detail::instrumented
