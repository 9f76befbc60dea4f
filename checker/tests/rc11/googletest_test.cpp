// GoogleTest's assertions inside a model. This file is also built with the hooks. An assertion
// that reached GoogleTest would fail the test around it.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <fencepost/gtest.hpp>

namespace googletest_test {
namespace {

using fencepost::explore;
using testing::HasSubstr;

#ifdef FENCEPOST_INSTRUMENTED
using counter = std::atomic<int>;
#else
using counter = fencepost::atomic<int>;
#endif

std::string failed_check(const std::function<void()>& body) {
  const fencepost::result found = explore(body);
  const bool failed = found.failure && found.failure->kind == fencepost::failure_kind::check;
  return failed ? found.failure->message : "no failed check";
}

struct listener {
  MOCK_METHOD(void, hear, (int));
};

TEST(googletest, a_failure_has_its_message_and_place) {
  const int line = __LINE__ + 5;
  const std::string message = failed_check([] {
    counter count{0};
    fencepost::parallel_n(2, [&](int) { count.store(count.load() + 1); });
    SCOPED_TRACE("at the end");
    EXPECT_EQ(count.load(), 2) << "an update was lost";
  });
  EXPECT_THAT(message, HasSubstr("Expected equality"));
  EXPECT_THAT(message, HasSubstr("an update was lost"));
  EXPECT_THAT(message, HasSubstr("googletest_test.cpp:" + std::to_string(line)));
}

TEST(googletest, each_kind_of_failure_counts) {
  EXPECT_THAT(failed_check([] { ASSERT_TRUE(1 > 2); }), HasSubstr("1 > 2"));
  EXPECT_THAT(failed_check([] { FAIL() << "fatal"; }), HasSubstr("fatal"));
  EXPECT_THAT(failed_check([] { ADD_FAILURE() << "added"; }), HasSubstr("added"));
  EXPECT_THAT(failed_check([] { EXPECT_THAT(1, testing::Gt(2)); }), HasSubstr("is > 2"));
}

void never_call_a_mock() {
  listener mock;
  EXPECT_CALL(mock, hear(1));
}

#ifdef FENCEPOST_INSTRUMENTED
TEST(googletest, a_mock_can_fail) {
  EXPECT_THAT(failed_check(never_call_a_mock), HasSubstr("never called"));
}
#else
TEST(googletest, a_mock_needs_all_memory) {
  EXPECT_EQ(explore(never_call_a_mock).verdict, fencepost::verdict::incomplete);
}
#endif

TEST(googletest, true_assertions_hold) {
  EXPECT_TRUE(fencepost::holds([] {
    counter count{0};
    fencepost::parallel_n(2, [&](int) {
      SCOPED_TRACE("in a thread");
      EXPECT_LT(count.fetch_add(1), 2);
    });
    ASSERT_EQ(count.load(), 2);
    SUCCEED();
  }));
}

// Were there a cycle, the value would grow each time round it. The search tries that, and drops it.
TEST(googletest, an_impossible_value_fails_nothing) {
  EXPECT_TRUE(fencepost::holds([] {
    constexpr auto relaxed = std::memory_order_relaxed;
    counter x{0}, y{0};
    fencepost::parallel(
        [&] {
          const int seen = x.load(relaxed);
          EXPECT_EQ(seen, 0);
          y.store(seen + 1, relaxed);
        },
        [&] {
          if (const int seen = y.load(relaxed); seen > 1) x.store(seen, relaxed);
        });
  }));
}

TEST(googletest, an_assertion_does_not_hide_a_cycle) {
  EXPECT_THAT(failed_check([] {
                constexpr auto relaxed = std::memory_order_relaxed;
                counter x{0}, y{0};
                fencepost::parallel(
                    [&] {
                      EXPECT_EQ(x.load(relaxed), 0) << "overtaken";
                      y.store(1, relaxed);
                    },
                    [&] { x.store(y.load(relaxed), relaxed); });
              }),
              HasSubstr("overtaken"));
}

TEST(googletest, a_skipped_model_proves_nothing) {
  EXPECT_EQ(explore([] { GTEST_SKIP(); }).verdict, fencepost::verdict::incomplete);
}

TEST(googletest, assertions_outside_a_model_are_untouched) {
  EXPECT_NONFATAL_FAILURE(
      {
        SCOPED_TRACE("traced");
        ADD_FAILURE();
      },
      "traced");
}

}  // namespace
}  // namespace googletest_test
