// explore() as a GoogleTest assertion. Link GoogleTest yourself.
//
//   TEST(mailbox, publishes_payload) {
//     EXPECT_TRUE(fencepost::holds([] { ... }, {.must_reach = {"delivered"}}));
//   }
//
// The model runs in the test's own process, so a crash or an endless loop in it is the test's.
#pragma once

#include <functional>

#include <gtest/gtest.h>

#include <fencepost/model.hpp>
#include <fencepost/report.hpp>

namespace fencepost {

// Succeeds if the model held, or failed in the way that .expect names. A search that was
// incomplete, vacuous or skipped showed nothing, and fails. The message has the counterexample.
inline ::testing::AssertionResult holds(const result& found) {
  const bool shown = found.ok && found.verdict != verdict::skipped;
  return ::testing::AssertionResult(shown) << to_text(found);
}

inline ::testing::AssertionResult holds(const std::function<void()>& body,
                                        const model_options& options = {},
                                        const search_options& search = {}) {
  return holds(explore(body, options, search));
}

}  // namespace fencepost
