// The sampler against the exhaustive search, on generated programs.
#include <cstddef>
#include <cstdint>
#include <iostream>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "generation/generator.hpp"
#include "support.hpp"
#include "through_seam.hpp"

namespace fencepost::oracle {
namespace {

class comparison_with_search {
 public:
  explicit comparison_with_search(memory_model searched) : searched_(searched) {}

  void add(const program& subject, std::uint64_t samples, bool is_stretched) {
    const result whole = explore_through_seam(subject, {.memory_model = searched_});
    const auto body = [&] {
      run_through_seam(subject, false, is_stretched);
      parallel([] { [[maybe_unused]] const cell<int> used; });
    };
    const model_options options{.spurious = subject.spurious, .memory_model = searched_};
    // It would take long to be sure that no sample completes.
    if (whole.executions == 0 && !whole.failure) return;
    const result sampled = explore(body, options, {.samples = samples, .seed = ++seed_});
    RC_LOG() << "the search is " << describe(whole) << "\nthe samples are " << describe(sampled);
    if (sampled.failure) {
      RC_ASSERT(whole.failure.has_value());
      RC_ASSERT(sampled.failure->kind != failure_kind::misuse);
      const result again = explore(body, options, {.schedule = sampled.failure->schedule});
      RC_ASSERT(again.failure && again.failure->trace == sampled.failure->trace);
    }
    if (whole.failure) {
      ++failures_;
      if (sampled.failure) ++failures_met_;
      return;
    }
    RC_ASSERT(to_string(sampled.verdict) == "sampled");
    for (const auto& outcome : sampled.outcomes) RC_ASSERT(whole.outcomes.contains(outcome.first));
    // Samples cannot cover more outcomes than there are samples.
    if (whole.outcomes.size() > samples / 20) return;
    outcomes_ += whole.outcomes.size();
    outcomes_met_ += sampled.outcomes.size();
  }

  void expect_coverage(std::size_t percent) const {
    std::cout << "samples met " << outcomes_met_ << " of " << outcomes_ << " outcomes, and "
              << failures_met_ << " of " << failures_ << " failures\n";
    EXPECT_GE(100 * outcomes_met_, percent * outcomes_);
    EXPECT_GE(100 * failures_met_, percent * failures_);
  }

 private:
  memory_model searched_;
  std::uint64_t seed_ = 0;
  std::size_t outcomes_ = 0;
  std::size_t outcomes_met_ = 0;
  std::size_t failures_ = 0;
  std::size_t failures_met_ = 0;
};

// Each program takes many samples, so these tests take only one in so many of the programs.
void compare(memory_model searched, int one_in, std::uint64_t samples, bool is_stretched,
             std::size_t percent) {
  comparison_with_search comparison(searched);
  ASSERT_TRUE(rc::check([&] {
    const program subject = *programs();
    if (*rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, one_in)) != 0) return;
    comparison.add(subject, samples, is_stretched);
  }));
  comparison.expect_coverage(percent);
}

TEST_F(generated_programs, samples_have_nearly_all_outcomes_and_no_other) {
  compare(memory_model::rc11, 4, 1000, false, 97);
}

TEST_F(generated_programs, samples_with_cycles_have_nearly_all_outcomes_and_no_other) {
  compare(memory_model::rc11_lb, 4, 1000, false, 97);
}

TEST_F(generated_programs, samples_that_forget_have_no_other_outcome) {
  compare(memory_model::rc11, 4, 10, true, 50);
}

}  // namespace
}  // namespace fencepost::oracle
