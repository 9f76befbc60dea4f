// One search from beginning to end: runs the model as a strategy asks, and gathers the result.
#pragma once

#include "analysis/survey.hpp"
#include "exact/thread_table.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

struct execution_parts {
  graph& events;
  exploration_tree& tree;
  exact::scheduler& scheduler;
  failure_log& failures;
  exact::recorder& recorder;
  thread_table& threads;
};

class explorer final : private runner {
 public:
  explorer(model_run& model, const execution_parts& parts)
      : model_(model), context_(model.context()), parts_(parts) {}

  result search();

 private:
  run_end run(strategy& chooser) override;
  run_end run_first(strategy& chooser) override;
  run_end diagnose_blocked() override;
  run_end count(run_end end) override;
  bool finds_race(std::span<event* const> changed) override;
  bool out_of_time() override;
  void report_progress(double fraction) override;
  std::uint64_t executions() const override { return found_.executions; }

  void note_blindness();
  failure describe_last_failure();

  model_run& model_;
  search_context& context_;
  const execution_parts parts_;
  survey survey_;
  result found_;
  bool timed_out_ = false;
};

}  // namespace fencepost::detail::exact
