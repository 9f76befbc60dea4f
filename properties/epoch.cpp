// The single-threaded rules of epoch_domain.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fencepost/epoch.hpp>

RC_GTEST_PROP(epoch, sections_nest_like_a_counter, (const std::vector<bool>& entering)) {
  fencepost::epoch_domain epochs(1);
  fencepost::epoch_domain::handle reader(epochs);
  std::size_t depth = 0;
  std::uint64_t grace_periods = 0;
  for (const bool enter : entering) {
    if (enter) {
      reader.enter();
      ++depth;
    } else if (depth != 0) {
      reader.leave();
      --depth;
    } else {
      reader.synchronize();
      ++grace_periods;
    }
    RC_ASSERT(reader.in_section() == (depth != 0));
    RC_ASSERT(epochs.current_epoch() == grace_periods);
  }
  for (; depth != 0; --depth) reader.leave();
}

TEST(epoch, refuses_a_handle_count_out_of_range) {
  using fencepost::epoch_domain;
  EXPECT_THROW(epoch_domain{0}, std::invalid_argument);
  EXPECT_THROW(epoch_domain{epoch_domain::handle_limit + 1}, std::invalid_argument);
  EXPECT_THROW(epoch_domain{SIZE_MAX}, std::invalid_argument);
  EXPECT_EQ(epoch_domain{epoch_domain::handle_limit}.max_handles(), epoch_domain::handle_limit);
}

TEST(epoch, refuses_one_handle_too_many_until_another_goes) {
  fencepost::epoch_domain epochs(2);
  std::optional<fencepost::epoch_domain::handle> first(std::in_place, epochs);
  const fencepost::epoch_domain::handle second(epochs);
  EXPECT_THROW(fencepost::epoch_domain::handle{epochs}, std::length_error);
  first.reset();
  EXPECT_NO_THROW(fencepost::epoch_domain::handle{epochs});
}

TEST(epoch, refuses_to_wait_for_the_callers_own_section) {
  fencepost::epoch_domain epochs(1);
  fencepost::epoch_domain::handle reader(epochs);
  const fencepost::read_section section(reader);
  EXPECT_THROW(reader.synchronize(), std::logic_error);
  EXPECT_EQ(epochs.current_epoch(), 0U);
}

TEST(epoch, wraps_to_zero) {
  fencepost::epoch_domain epochs(1, (std::uint64_t{1} << 63) - 1);
  epochs.synchronize();
  EXPECT_EQ(epochs.current_epoch(), 0U);
}

// Enough readers to fill several blocks of slots, some of which have gone again.
RC_GTEST_PROP(epoch, a_grace_period_waits_for_each_reader_that_is_inside, ()) {
  fencepost::epoch_domain epochs;
  std::vector<fencepost::epoch_domain::handle> readers;
  const auto attached = *rc::gen::inRange<std::size_t>(1, 300);
  while (readers.size() < attached) readers.emplace_back(epochs);
  readers.erase(readers.begin(),
                readers.begin() + *rc::gen::inRange<std::ptrdiff_t>(0, std::ssize(readers)));
  fencepost::epoch_domain::handle& inside =
      readers[*rc::gen::inRange<std::size_t>(0, readers.size())];
  inside.enter();
  fencepost::grace_period period = epochs.start_grace_period();
  const bool elapsed_early = epochs.has_elapsed(period);
  inside.leave();
  const fencepost::read_section later(inside);
  RC_ASSERT(!elapsed_early && epochs.has_elapsed(period));
}

TEST(epoch, an_online_reader_passes_at_a_quiescent_state_or_offline) {
  fencepost::epoch_domain epochs;
  fencepost::epoch_domain::quiescent_handle first(epochs);
  fencepost::epoch_domain::quiescent_handle reader(std::move(first));
  for (int round = 0; round < 3; ++round) {
    fencepost::grace_period period = epochs.start_grace_period();
    EXPECT_FALSE(epochs.has_elapsed(period));
    round == 1 ? reader.go_offline() : reader.quiescent_state();
    EXPECT_TRUE(epochs.has_elapsed(period));
    reader.go_online();
  }
  reader.synchronize();
  EXPECT_TRUE(reader.is_online());
}

RC_GTEST_PROP(epoch, deletes_each_retired_node_once_and_never_early,
              (const std::vector<bool>& leaves)) {
  std::vector<int> deletions(leaves.size());
  {
    fencepost::epoch_domain epochs;
    fencepost::epoch_domain::quiescent_handle reader(epochs);
    auto protected_from = deletions.begin();
    for (std::size_t node = 0; node < leaves.size(); ++node) {
      epochs.retire(&deletions[node], [](int* count) { ++*count; });
      epochs.collect();
      RC_ASSERT(std::count(protected_from, deletions.end(), 0) == deletions.end() - protected_from);
      if (!leaves[node]) continue;
      reader.quiescent_state();
      protected_from = deletions.begin() + static_cast<std::ptrdiff_t>(node) + 1;
    }
  }
  RC_ASSERT(std::ranges::count(deletions, 1) == std::ssize(deletions));
}

TEST(epoch, retiring_alone_keeps_the_garbage_bounded) {
  int deleted = 0;
  fencepost::epoch_domain epochs;
  for (int node = 0; node < 1000; ++node) epochs.retire(&deleted, [](int* count) { ++*count; });
  EXPECT_GT(deleted, 1000 - 64);
}

TEST(epoch, a_deleter_may_retire_another_node) {
  bool is_deleted = false;
  {
    fencepost::epoch_domain epochs;
    epochs.retire(&is_deleted,
                  [&](bool* flag) { epochs.retire(flag, [](bool* inner) { *inner = true; }); });
  }
  EXPECT_TRUE(is_deleted);
}
