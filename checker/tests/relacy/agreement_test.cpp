// Random programs under both engines. With only seq_cst they must agree; with weaker orders, Relacy
// may see less than the exact engine but never more.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>
#include <random>

#include "support.hpp"

namespace fencepost::relacy_test {
namespace {

struct shared_state {
  std::array<atomic<int>, 2> words;
  cell<int> guarded;
  mutex guard;
  condition_variable changed;
};

struct instruction {
  unsigned action;
  unsigned word;
  unsigned strength;  // 0 is relaxed, 1 acquires and releases, 2 is seq_cst
};

constexpr unsigned atomic_actions = 9;
constexpr unsigned all_actions = 13;

void run_atomic(const instruction& next, atomic<int>& word, int value) {
  const auto reading = std::array{relaxed, acquire, seq_cst}[next.strength];
  const auto writing = std::array{relaxed, release, seq_cst}[next.strength];
  const auto both = std::array{relaxed, acq_rel, seq_cst}[next.strength];
  int expected = 0;
  switch (next.action) {
    case 0:
    case 1:
      return show(word.load(reading));
    case 2:
    case 3:
      return word.store(value, writing);
    case 4:
      return show(word.fetch_add(1, both));
    case 5:
      return show(word.compare_exchange_weak(expected, value, both));
    case 6:
      return spin_until([&] { return word.load(reading) != 0; });
    case 7:
      return word.wait(0, reading);
    default:
      word.store(value, writing);
      return word.notify_all();
  }
}

void run_locked(const instruction& next, shared_state& state) {
  std::unique_lock lock(state.guard, std::defer_lock);
  const auto ready = [&] { return state.guarded.get() != 0; };
  // A try_lock that fails is a relaxed read.
  if (next.action == atomic_actions && next.strength < 2) {
    return show(lock.try_lock() ? state.guarded.get() : -1);
  }
  lock.lock();
  if (next.action == atomic_actions + 1) {
    if (next.word == 0) return state.changed.wait(lock, ready);
    return show(state.changed.wait_for(lock, std::chrono::seconds(1), ready));
  }
  state.guarded.set(state.guarded.get() + 1);
  state.changed.notify_one();
}

std::function<void()> random_program(unsigned seed, bool weak) {
  std::mt19937_64 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
  std::vector<std::vector<instruction>> threads(2 + seed % 2);
  for (auto& thread : threads) {
    thread.resize(threads.size() == 2 ? 2 + below(2) : 1);
    for (auto& each : thread) each = {below(all_actions), below(2), weak ? below(3) : 2};
  }
  return [threads] {
    shared_state state;
    parallel_n(static_cast<int>(threads.size()), [&](int me) {
      for (const instruction& next : threads[me]) {
        if (next.action < atomic_actions) run_atomic(next, state.words[next.word], me + 1);
        if (next.action >= atomic_actions) run_locked(next, state);
      }
    });
    for (const auto& word : state.words) show(word.load());
  };
}

// Empty if the search fails, since the engines may come upon different failures first.
texts outcomes_under(engine chosen, const std::function<void()>& body) {
  const result found = explore(body, {}, {.engine = chosen});
  EXPECT_TRUE(found.verdict == verdict::exhausted || found.failure) << found.message;
  texts seen;
  for (const auto& [text, count] : found.outcomes) seen.insert(text);
  return found.failure ? texts{} : seen;
}

constexpr unsigned programs = 300;

TEST(relacy_agreement, seq_cst_programs_have_the_same_outcomes) {
  unsigned held = 0;
  for (unsigned seed = 0; seed < programs; ++seed) {
    const auto body = random_program(seed, false);
    const texts exact = outcomes_under(engine::rc11, body);
    EXPECT_EQ(outcomes_under(engine::relacy, body), exact) << "seed " << seed;
    held += exact.empty() ? 0 : 1;
  }
  EXPECT_GT(held, programs / 4);
  EXPECT_LT(held, programs * 3 / 4);
}

TEST(relacy_agreement, weaker_programs_have_no_forbidden_outcome) {
  for (unsigned seed = 0; seed < programs; ++seed) {
    const auto body = random_program(seed, true);
    const texts exact = outcomes_under(engine::rc11, body);
    if (exact.empty()) continue;
    const texts seen = outcomes_under(engine::relacy, body);
    EXPECT_FALSE(seen.empty()) << "seed " << seed;
    EXPECT_TRUE(std::includes(exact.begin(), exact.end(), seen.begin(), seen.end()))
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace fencepost::relacy_test
