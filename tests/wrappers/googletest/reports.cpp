// What the report says of a test that is not proved.
#include <atomic>
#include <iostream>
#include <thread>

#include <gtest/gtest.h>

namespace {

TEST(report, prints_a_double) {
  std::thread([] { EXPECT_LT(8.0, 8); }).join();
}

TEST(report, races_in_an_assertion) {
  int value = 0;
  std::thread other([&] { value = 1; });
  EXPECT_GE(value, 0);
  other.join();
}

TEST(report, races_on_a_stream) {
  std::thread other([] { std::cout.width(2); });
  std::cout.width(4);
  other.join();
}

TEST(report, counts_for_ever) {
  std::atomic<bool> done{false};
  int spins = 0;
  std::thread other([&] { done = true; });
  while (!done) ++spins;
  other.join();
  EXPECT_GE(spins, 0);
}

}  // namespace
