// One search from beginning to end: runs the model as a strategy asks, and gathers the result.
#pragma once

#include <chrono>
#include <optional>

#include "analysis/survey.hpp"
#include "exact/endless_loops.hpp"
#include "exact/inferred_symmetry.hpp"
#include "exact/overwritten_stores.hpp"
#include "exact/speculation_guard.hpp"
#include "exact/thread_table.hpp"
#include "search/cycles/explanation.hpp"
#include "search/schedule.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

struct execution_parts {
  graph& events;
  exploration_tree& tree;
  exact::scheduler& scheduler;
  failure_log& failures;
  exact::recorder& recorder;
  thread_table& threads;
  const endless_loops& endless;
  overwritten_stores& overwritten;
};

class explorer final : private runner {
 public:
  explorer(model_run& model, const execution_parts& parts)
      : model_(model), context_(model.context()), parts_(parts) {}

  result search();

 private:
  run_end run(run_control& control) override;
  run_end run_first(run_control& control) override;
  run_end run_script(script& followed, errors treated) override;
  run_end diagnose_blocked() override;
  run_end count(run_end end) override;
  bool finds_race(std::span<event* const> changed) override;
  run_end fail_as_nondeterministic() override;
  void begin_core(std::uint64_t identity) override;
  bool has_seen_overtaking() const override { return parts_.recorder.has_seen_overtaking(); }
  bool out_of_time() override;
  void report_progress(double fraction) override;
  std::uint64_t executions() const override { return found_.executions; }
  std::uint64_t runs_counted() const override { return found_.executions + found_.blocked; }
  void use(graph& built) override { parts_.scheduler.use(built); }
  run_end run_sample(script& followed) override;
  void give_way() override { parts_.scheduler.wait_for_turn(); }
  bool may_go_on() override;
  run_end count_interleaved(run_end end) override;
  std::size_t max_steps() const override { return context_.model.max_steps; }
  const std::string& reason_given_up() const override { return parts_.failures.reason_given_up(); }

  graph& events() const { return parts_.scheduler.events(); }
  bool has_ended_as_a_process(run_end end) const;
  run_end run_timed(run_control& control, script* followed);
  run_end run_model(run_control& control, script* followed, errors treated);
  void look_for_seam_use();
  void add_loops_and_branchings();
  schedule schedule_of_last_run(const cycle_explanation& cycles) const;
  failure describe_last_failure(const std::optional<failed_sample>& sample);
  bool replays_last_failure();
  failure describe_last_run(const std::optional<sample_record>& by_seed);

  model_run& model_;
  search_context& context_;
  const execution_parts parts_;
  survey survey_;
  inferred_symmetry symmetry_{model_, parts_.scheduler};
  std::string stuck_loop_;
  result found_;
  core_counts* of_core_ = nullptr;  // if it is wanted
  std::optional<std::chrono::nanoseconds> longest_run_;
  std::optional<speculation_guard> guard_;
  bool timed_out_ = false;
  bool has_seen_seam_use_ = false;
};

}  // namespace fencepost::detail::exact
