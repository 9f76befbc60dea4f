// A user's GoogleTest program, in which searches share the process with ordinary tests. The script
// repeats and shuffles them.
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <gtest/gtest-spi.h>
#include <fencepost/gtest.hpp>

namespace {

void send_text(std::memory_order publish) {
  fencepost::atomic<bool> ready{false};
  fencepost::cell<std::string> text;
  fencepost::parallel(
      [&] {
        text.set(std::string(100, 'x'));
        ready.store(true, publish);
      },
      [&] {
        if (ready.load(std::memory_order_acquire)) fencepost::check(text.get().size() == 100);
      });
}

void sends_safely() { send_text(std::memory_order_release); }
void sends_with_a_race() { send_text(std::memory_order_relaxed); }

class shared_process : public testing::TestWithParam<fencepost::engine> {
 protected:
  static testing::AssertionResult holds(const std::function<void()>& body) {
    return fencepost::holds(body, {}, {.engine = GetParam()});
  }
};

INSTANTIATE_TEST_SUITE_P(engines, shared_process,
                         testing::Values(fencepost::engine::rc11, fencepost::engine::relacy));

TEST_P(shared_process, a_counterexample_is_one_test_failure) {
  EXPECT_NONFATAL_FAILURE(EXPECT_TRUE(holds(sends_with_a_race)), "data-race");
  EXPECT_TRUE(holds(sends_safely));
}

TEST_P(shared_process, the_tests_own_blocks_survive_searches) {
  std::vector<std::string> kept;
  for (char letter = 'a'; letter != 'e'; ++letter) {
    kept.emplace_back(100, letter);
    EXPECT_EQ(bool(holds(letter % 2 == 0 ? sends_safely : sends_with_a_race)), letter % 2 == 0);
  }
  for (std::size_t i = 0; i != kept.size(); ++i) {
    EXPECT_EQ(kept[i], std::string(100, static_cast<char>('a' + i)));
  }
}

TEST_P(shared_process, what_a_model_records_outside_itself_survives) {
  std::map<int, std::string> seen;
  EXPECT_TRUE(holds([&] {
    const int choice = fencepost::choose(3);
    fencepost::outside_model([&] { seen[choice] = std::string(100, 'y'); });
  }));
  EXPECT_TRUE(holds(sends_safely));
  const std::string text(100, 'y');
  EXPECT_EQ(seen, (std::map<int, std::string>{{0, text}, {1, text}, {2, text}}));
}

TEST_P(shared_process, a_real_thread_allocates_during_a_search) {
  std::atomic<int> requested{0};
  std::atomic<int> served{0};
  std::vector<std::string> made;
  std::thread other([&] {
    for (int round = 1; round <= 3; ++round) {
      while (requested.load() < round) std::this_thread::yield();
      made.emplace_back(100, 'z');
      served.store(round);
    }
  });
  for (int round = 1; round <= 3; ++round) {
    EXPECT_TRUE(holds([&] {
      fencepost::outside_model([&] {
        requested.store(round);
        while (served.load() < round) std::this_thread::yield();
      });
      sends_safely();
    }));
  }
  other.join();
  EXPECT_EQ(made, std::vector(3, std::string(100, 'z')));
}

TEST_P(shared_process, two_threads_search) {
  std::thread other([] { EXPECT_FALSE(holds(sends_with_a_race)); });
  EXPECT_TRUE(holds(sends_safely));
  other.join();
}

TEST_P(shared_process, a_search_that_ends_in_a_handler_leaves_no_exception) {
  EXPECT_FALSE(holds([] {
    try {
      throw std::runtime_error("the model's");
    } catch (const std::runtime_error&) {
      fencepost::check(false);
    }
  }));
  EXPECT_EQ(std::current_exception(), nullptr);
  EXPECT_EQ(std::uncaught_exceptions(), 0);
  EXPECT_THROW(throw std::logic_error("the test's"), std::logic_error);
}

TEST_P(shared_process, death_tests_still_work) {
  EXPECT_TRUE(holds(sends_safely));
  EXPECT_EXIT(std::exit(7), testing::ExitedWithCode(7), "");
  EXPECT_EXIT(std::abort(), testing::KilledBySignal(SIGABRT), "");
}

}  // namespace
