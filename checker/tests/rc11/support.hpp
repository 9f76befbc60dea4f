#pragma once

#include <atomic>
#include <functional>
#include <set>
#include <string>

#include <gtest/gtest.h>

#include <fencepost/model.hpp>
#include <fencepost/report.hpp>

namespace fencepost::test {

inline constexpr auto relaxed = std::memory_order_relaxed;
inline constexpr auto acquire = std::memory_order_acquire;
inline constexpr auto release = std::memory_order_release;
inline constexpr auto acq_rel = std::memory_order_acq_rel;

using texts = std::set<std::string>;

inline texts outcomes_of(const result& found) {
  EXPECT_EQ(found.verdict, verdict::exhausted) << to_text(found);
  texts all;
  for (const auto& [outcome, count] : found.outcomes) all.insert(outcome);
  return all;
}

inline testing::AssertionResult is_exhausted(const std::function<void()>& body,
                                             const model_options& options = {}) {
  const result found = explore(body, options);
  return testing::AssertionResult(found.verdict == verdict::exhausted) << to_text(found);
}

// Also requires the failure's schedule to give the same failure again.
inline testing::AssertionResult fails_with(failure_kind kind, const std::function<void()>& body,
                                           const std::string& words = "",
                                           const model_options& options = {}) {
  const result found = explore(body, options);
  if (!found.failure || found.failure->kind != kind ||
      found.failure->message.find(words) == std::string::npos) {
    return testing::AssertionFailure() << to_text(found);
  }
  const result again = explore(body, options, {.schedule = found.failure->schedule});
  return testing::AssertionResult(again.failure && again.failure->trace == found.failure->trace)
         << "the replay gave " << to_text(again);
}

}  // namespace fencepost::test
