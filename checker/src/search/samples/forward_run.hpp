// One sample: a run of the model that makes each choice at random, as it comes, and never goes back
// on one. After C11Tester (Luo and Demsky, ASPLOS 2021).
//
// It takes time in proportion to its length. Its memory depends on how many locations and threads
// the model uses, and not on how often it uses them.
#pragma once

#include <cstdint>

#include "graph/forgetting.hpp"
#include "search/samples/parking.hpp"
#include "search/samples/priorities.hpp"
#include "search/samples/sources.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

class forward_run final : private script {
 public:
  // A failure within this many steps is recorded turn by turn, and a later one by its seed.
  static constexpr std::uint64_t short_length = 400;

  forward_run(graph& built, memory_model searched, std::uint32_t spurious_limit);

  // Extends the runner's graph, which must be this one's, and be empty or hold just a core. A run
  // that would take more steps than `wanted.steps` is abandoned.
  run_end take(const sample_record& wanted, runner& model);

  // The rest is of the last sample.
  const sample_record& taken() const { return taken_; }
  bool has_met_limit() const { return taken_.steps > limit_; }
  // Whether a replay could follow its turns, under a model's .max_steps.
  bool can_be_listed(std::size_t max_steps) const;
  // Whether its graph is complete, and as the exhaustive search would have built it.
  bool is_whole() const { return !sources_.has_settled(); }

 private:
  graph& built() override { return graph_; }
  bool announce(const announcement& next) override;
  void add_access(event& access) override;
  void add_choice(event& choice) override;
  void note_faults(thread_set /*faulted*/) override {}
  bool decide(event& added) override;
  bool takes_another_turn(int thread, std::uint32_t mark) override;
  bool has_own_limit() const override { return true; }
  bool is_long() const override { return taken_.steps > short_length; }
  bool shows_newest_step() const override;
  thread_set next_threads(thread_set runnable, thread_set waiting) const override;
  bool has_steps_for(int /*thread*/) const override { return false; }
  thread_set children(int /*thread*/) const override { return 0; }

  void add_read(event& read);
  bool try_source(event& read, event& source);
  bool wait_at(event& read, event& source);
  bool happens_spuriously(const event& step);
  void begin_stretch(std::uint64_t length);
  void settle();

  graph& graph_;
  const std::uint32_t spurious_limit_;
  runner* model_ = nullptr;
  random_numbers random_{0};
  sample_freedoms freedoms_;
  sample_style style_;
  // Asking for the next thread picks it.
  mutable thread_priorities priorities_{random_, style_};
  mutable parked_threads parked_{graph_, random_};
  source_picker sources_;
  forgetting forgetting_{graph_};
  sample_record taken_;
  std::uint64_t limit_ = 0;
  std::uint64_t settles_at_ = 0;  // a number of steps
  std::size_t forgets_at_ = 0;    // a size of the graph
  bool must_end_ = false;
};

}  // namespace fencepost::detail::exact
