// The lives of a model's threads: their numbers and stacks, their start, their end and their join.
#pragma once

#include <array>

#include "exact/recorder.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail::exact {

class thread_table {
 public:
  thread_table(model_run& model, scheduler& threads, recorder& events, failure_log& failures);

  void begin_run() { finished_ = joined_early_ = 0; }

  void spawn(team& started);
  void join(team& joined, place where);
  // Whether the team's spawn happens before the current thread's next step.
  bool is_known(const team& started) const;
  // The most that have run at once, besides thread 0.
  int most_running() const { return most_running_; }

 private:
  struct alignas(32) entry {
    model_memory::arena* arena = nullptr;
    const team* member_of = nullptr;
    const event* joined_by = nullptr;
  };

  static void thread_main(void* table);
  void map_stack(int number);
  thread_set free_numbers(int count, place where);
  event& add_spawn(const thread_group& group);
  void follow_leader(const team& own);
  void mark_finish();
  [[noreturn]] void finish(const team& own);

  model_run& model_;
  search_context& context_;
  scheduler& scheduler_;
  recorder& recorder_;
  failure_log& failures_;
  const thread_set followers_;
  thread_set finished_ = 0;
  thread_set joined_early_ = 0;  // while other threads ran on; `joined_by` says where
  int most_running_ = 0;
  std::array<entry, thread_numbers> entries_;
};

}  // namespace fencepost::detail::exact
