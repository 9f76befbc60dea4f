// The work-stealing deque against a plain one, and a set of them on one thread.
#include <algorithm>
#include <array>
#include <cstddef>
#include <deque>
#include <limits>
#include <new>
#include <optional>
#include <set>
#include <stdexcept>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fencepost/work_deque.hpp>
#include <fencepost/work_stealing.hpp>

namespace {

using int_deque = fencepost::work_deque<int>;
using int_work = fencepost::work_stealing_set<int>;

// 0 pops, 1 steals, and the others push.
std::vector<int> pick_deque_calls() {
  return *rc::gen::scale(3, rc::gen::container<std::vector<int>>(
                                rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 5))));
}

RC_GTEST_PROP(deque, without_overflow_is_a_bounded_deque, ()) {
  const std::size_t capacity = *rc::gen::element<std::size_t>(1, 2, 4, 16);
  int_deque deque({.capacity = capacity, .max_overflow = 0});
  RC_ASSERT(deque.capacity() == capacity);
  std::deque<int> plain;
  int next = 0;
  for (const int call : pick_deque_calls()) {
    if (call > 1) {
      RC_ASSERT(deque.try_push(++next) == (plain.size() < capacity));
      if (plain.size() < capacity) plain.push_back(next);
    } else if (plain.empty()) {
      RC_ASSERT(!(call == 0 ? deque.pop() : deque.steal()).has_value());
    } else if (call == 0) {
      RC_ASSERT(deque.pop().value_or(0) == plain.back());
      plain.pop_back();
    } else {
      RC_ASSERT(deque.steal().value_or(0) == plain.front());
      plain.pop_front();
    }
    RC_ASSERT(deque.looks_empty() == plain.empty());
  }
}

RC_GTEST_PROP(deque, overflow_loses_nothing_and_is_shared, ()) {
  const std::size_t capacity = *rc::gen::element<std::size_t>(1, 2, 8);
  const std::size_t limit = *rc::gen::element<std::size_t>(1, 3, 70, 1000);
  int_deque deque({.capacity = capacity, .max_overflow = limit});
  std::set<int> held;
  const auto stealable = [&] { return held.size() - deque.overflow_size(); };
  int next = 0;
  for (const int call : pick_deque_calls()) {
    if (call > 1) {
      const bool fits = stealable() < capacity || deque.overflow_size() < limit;
      RC_ASSERT(deque.try_push(++next) == fits);
      if (fits) held.insert(next);
      continue;
    }
    const bool available = call == 0 ? !held.empty() : stealable() != 0;
    const std::optional<int> item = call == 0 ? deque.pop() : deque.steal();
    RC_ASSERT(item.has_value() == available);
    if (item) RC_ASSERT(held.erase(*item) == 1U);
    if (call == 0)
      RC_ASSERT(stealable() == std::min(held.size(), capacity) || deque.overflow_size() == 0U);
  }
  while (const std::optional<int> item = deque.pop()) RC_ASSERT(held.erase(*item) == 1U);
  RC_ASSERT(held.empty());
}

TEST(deque, keeps_its_items_as_the_overflow_grows) {
  std::array<fencepost::atomic<int>, 2> slots;
  int_deque deque(slots, 1000);
  for (int item = 0; item < 1002; ++item) deque.push(item);
  EXPECT_THROW(deque.push(-1), std::bad_alloc);
  for (int item = 1002; item-- > 0;) ASSERT_EQ(deque.pop(), item);
  EXPECT_EQ(deque.pop(), std::nullopt);
}

TEST(deque, refuses_a_bad_capacity) {
  std::array<fencepost::atomic<int>, 3> slots;
  EXPECT_THROW(int_deque({.capacity = 0}), std::invalid_argument);
  EXPECT_THROW(int_deque({.capacity = 12}), std::invalid_argument);
  EXPECT_THROW(int_deque{slots}, std::invalid_argument);
  EXPECT_THROW(int_deque({.capacity = std::size_t{1} << 62}), std::bad_alloc);
}

RC_GTEST_PROP(stealing, any_worker_can_take_every_stealable_item, ()) {
  const int workers = *rc::gen::element(1, 2, 3, 8);
  const auto any_worker = rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, workers));
  const auto owners = *rc::gen::container<std::vector<int>>(any_worker);
  const int taker = *any_worker;
  int_work work(workers, {.capacity = 256});
  for (std::size_t item = 0; item < owners.size(); ++item) {
    work.deque(owners[item]).push(static_cast<int>(item));
  }
  std::vector<int> takes(owners.size());
  bool has_stolen = false;
  while (const std::optional<int> item = work.take(taker)) {
    ++takes.at(*item);
    RC_ASSERT(owners[*item] != taker || !has_stolen);
    has_stolen = owners[*item] != taker;
  }
  RC_ASSERT(takes == std::vector<int>(owners.size(), 1));
}

TEST(stealing, a_worker_with_items_cannot_end_the_phase) {
  int_work work(1, {.capacity = 1});
  const auto offer = [&] { return work.offer_termination(0, [] { return false; }); };
  work.deque(0).push(1);
  EXPECT_FALSE(offer());
  work.deque(0).push(2);
  EXPECT_EQ(work.deque(0).steal(), 1);
  EXPECT_FALSE(offer());
  EXPECT_EQ(work.take(0), 2);
  EXPECT_TRUE(offer());
}

TEST(stealing, drain_resumes_after_its_visitor_throws) {
  int_work work(1, {.capacity = 1, .max_overflow = 1});
  work.deque(0).push(0);
  const auto push_too_many = [](int, int_deque& own) {
    for (const int item : {1, 2, 3}) own.push(item);
  };
  EXPECT_THROW(work.drain(0, push_too_many), std::bad_alloc);
  std::vector<int> visited;
  work.drain(0, [&](int item, int_deque&) { visited.push_back(item); });
  EXPECT_EQ(visited, (std::vector{2, 1}));
}

TEST(stealing, refuses_bad_input) {
  EXPECT_THROW(int_work(0), std::invalid_argument);
  EXPECT_THROW(int_work(2, {.capacity = 3}), std::invalid_argument);
  int_work work(2);
  EXPECT_THROW(work.deque(2), std::out_of_range);
  EXPECT_THROW(work.drain(2, [](int, int_deque&) {}), std::out_of_range);
}

TEST(stealing, reports_that_memory_ran_out) {
  constexpr std::size_t too_many = std::numeric_limits<std::size_t>::max() / 4;
  EXPECT_EQ(int_work::try_create(too_many), nullptr);
  EXPECT_THROW(int_work{too_many}, std::bad_alloc);
  const auto work = int_work::try_create(3, {.capacity = 8});
  ASSERT_NE(work, nullptr);
  EXPECT_EQ(work->deque(2).capacity(), 8U);
}

}  // namespace
