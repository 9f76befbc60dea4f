// A test with `bad` in its name must not pass, but for the second parameter of bad.if_false.
#include <atomic>
#include <cstdlib>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace {

int count_on_two_threads(bool atomically) {
  std::atomic<int> count{0};
  const auto add = [&] { atomically ? void(++count) : count.store(count + 1); };
  std::thread other(add);
  add();
  other.join();
  return count;
}

int depth = 0;

struct environment : testing::Environment {
  void SetUp() override { EXPECT_EQ(depth++, 0); }
  void TearDown() override { EXPECT_EQ(depth--, 1); }
};
const testing::Environment* const added = testing::AddGlobalTestEnvironment(new environment());

struct fixture : testing::Test {
  static void SetUpTestSuite() { EXPECT_EQ(depth++, 1); }
  static void TearDownTestSuite() { EXPECT_EQ(depth--, 2); }
  void SetUp() override { EXPECT_EQ(depth++, 2); }
  void TearDown() override { EXPECT_EQ(depth--, 3); }
};

TEST_F(fixture, is_set_up) {
  EXPECT_EQ(depth, 3);
  EXPECT_STREQ(testing::UnitTest::GetInstance()->current_test_info()->name(), "is_set_up");
  EXPECT_EQ(count_on_two_threads(true), 2);
}

struct bad : testing::TestWithParam<bool> {};
TEST_P(bad, if_false) { ASSERT_EQ(count_on_two_threads(GetParam()), 2); }
INSTANTIATE_TEST_SUITE_P(each, bad, testing::Bool());

template <class T>
struct typed : testing::Test {};
using types = testing::Types<char, long>;
TYPED_TEST_SUITE(typed, types, );
TYPED_TEST(typed, starts_at_zero) { EXPECT_EQ(std::atomic<TypeParam>{0}.load(), 0); }

struct listener {
  MOCK_METHOD(void, hear, (int));
};

TEST(mock, is_called) {
  listener mocked;
  EXPECT_CALL(mocked, hear(2));
  mocked.hear(count_on_two_threads(true));
}

TEST(bad_mock, is_not_called) {
  listener mocked;
  EXPECT_CALL(mocked, hear(2));
}

TEST(other, DISABLED_fails) { FAIL(); }
TEST(other, skips) { GTEST_SKIP() << "not today"; }

TEST(bad_skip, depends_on_threads) {
  if (count_on_two_threads(false) != 2) GTEST_SKIP();
}

TEST(bad_death, is_refused) { EXPECT_DEATH(std::abort(), ""); }

}  // namespace
