// The samples that a long exhaustive search takes between its runs, to find a failure sooner.
//
// They are one fixed series, and how many are due depends only on how many runs the search has
// counted and on the length of its first execution. They have a graph of their own, and add nothing
// to the search's counts, outcomes or labels.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "search/samples/forward_run.hpp"

namespace fencepost::detail::exact {

class interleaved_samples {
 public:
  interleaved_samples(exploration_tree& tree, memory_model searched, std::uint64_t seed)
      : tree_(tree), searched_(searched), seed_(seed) {}

  // Call this first, when the tree's graph holds the first execution of the whole search.
  void measure_first_execution() { length_ = tree_.explored().size(); }

  bool may_be_due(std::uint64_t runs) const { return runs >= next_look_; }
  // These return a conclusion if the search has to end: a sample failed, or there is no time left.
  std::optional<conclusion> take_those_due(std::uint64_t runs, runner& model);
  // For a search that has given up. It takes samples if that was because of .max_steps.
  std::optional<conclusion> take_last(runner& model);

 private:
  // Most searches end before they need one.
  struct sampler {
    sampler(memory_model searched, std::uint32_t spurious_limit, sample_series all)
        : run(built, searched, spurious_limit), series(all) {}

    graph built;
    forward_run run;
    sample_series series;
  };

  std::uint64_t steps_due_after(std::uint64_t runs) const;
  std::optional<conclusion> spend_up_to(std::uint64_t steps, runner& model);
  sampler& prepared(const runner& model);

  exploration_tree& tree_;
  memory_model searched_;
  std::uint64_t seed_;
  std::unique_ptr<sampler> sampler_;
  std::uint64_t length_ = 0;
  std::uint64_t next_look_ = 1;
  std::uint64_t spent_ = 0;
};

// The strategy that takes just the samples of a search that has counted so many runs. Processes
// that share a search each count only their own, so one of these makes up the rest.
class overdue_samples final : public strategy {
 public:
  overdue_samples(exploration_tree& tree, const search_options& options, memory_model searched)
      : samples_(tree, searched, options.seed), runs_(options.samples) {}

  conclusion search(runner& model) override;

 private:
  interleaved_samples samples_;
  std::uint64_t runs_;
};

}  // namespace fencepost::detail::exact
