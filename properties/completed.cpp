// completed_queue against a deque, and what a mutator_log does with each buffer.
#include <algorithm>
#include <cstddef>
#include <deque>
#include <new>
#include <stdexcept>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fencepost/completed_queue.hpp>
#include <fencepost/mutator_log.hpp>

#include "metered_memory.hpp"

namespace {

using entry_allocator = fencepost::buffer_allocator<int>;
using entry_buffer = fencepost::buffer<int>;
using fencepost::completed_queue;
using fencepost::mutator_log;

std::vector<int> drain(completed_queue<int>& queue, entry_allocator::handle& own) {
  std::vector<int> entries;
  while (entry_buffer* const taken = queue.take()) {
    taken->for_each([&](int entry) { entries.push_back(entry); });
    own.release(taken);
  }
  return entries;
}

}  // namespace

RC_GTEST_PROP(completed, hands_out_buffers_like_a_deque,
              (const std::vector<unsigned char>& calls)) {
  entry_allocator pool({.capacity = 1});
  entry_allocator::handle own(pool);
  completed_queue<int> queue(pool);
  std::deque<entry_buffer*> expected;
  for (const unsigned char call : calls) {
    if (call % 3 == 0) {
      entry_buffer* const taken = queue.take();
      RC_ASSERT(taken == (expected.empty() ? nullptr : expected.front()));
      if (taken == nullptr) continue;
      RC_ASSERT(taken->next() == nullptr);
      expected.pop_front();
      own.release(taken);
    } else {
      entry_buffer* const full = own.allocate();
      RC_ASSERT(full->try_push(call));
      call % 3 == 1 ? queue.publish(full) : queue.put_back(full);
      expected.insert(call % 3 == 1 ? expected.end() : expected.begin(), full);
    }
    RC_ASSERT(queue.entries() == expected.size());
  }
}

RC_GTEST_PROP(completed, delivers_what_the_hook_keeps_in_order, (std::vector<int> entries)) {
  const auto is_odd = [](int entry) { return entry % 2 != 0; };
  entry_allocator pool({.capacity = *rc::gen::inRange<std::size_t>(1, 6)});
  entry_allocator::handle own(pool);
  completed_queue<int> queue(pool,
                             {.on_completed = [&](entry_buffer& full) { full.erase_if(is_odd); }});
  {
    mutator_log<int> log(queue, own);
    for (const int entry : entries) log.log(entry);
  }
  std::erase_if(entries, is_odd);
  RC_ASSERT(queue.entries() == entries.size());
  RC_ASSERT(drain(queue, own) == entries);
}

RC_GTEST_PROP(completed, the_mutator_assists_only_past_its_threshold,
              (const std::vector<int>& entries)) {
  const auto threshold = *rc::gen::inRange<std::size_t>(0, 8);
  entry_allocator pool({.capacity = 1});
  entry_allocator::handle own(pool);
  std::vector<int> assisted;
  completed_queue<int> queue(
      pool, {.assist_threshold = threshold,
             .assist = [&](const entry_buffer& full) { assisted.push_back(full[0]); }});
  mutator_log<int> log(queue, own);
  for (const int entry : entries) log.log(entry);
  log.log(0);
  log.abandon();
  RC_ASSERT(queue.entries() == std::min(entries.size(), threshold + 1));
  std::vector<int> processed = drain(queue, own);
  processed.insert(processed.end(), assisted.begin(), assisted.end());
  RC_ASSERT(processed == entries);
}

TEST(completed, a_log_that_runs_out_of_memory_loses_no_earlier_entry) {
  fencepost::properties::metered_memory memory;
  memory.limit_to(1);
  entry_allocator pool({.capacity = 1, .memory = &memory});
  entry_allocator::handle own(pool);
  completed_queue<int> queue(pool);
  mutator_log<int> log(queue, own);
  log.log(1);
  EXPECT_FALSE(log.try_log(2));
  EXPECT_THROW(log.log(2), std::bad_alloc);
  EXPECT_EQ(drain(queue, own), std::vector{1});
  EXPECT_TRUE(log.try_log(2));
}

TEST(completed, refuses_bad_arguments) {
  entry_allocator pool;
  EXPECT_THROW(completed_queue<int>(pool, {.assist_threshold = 1}), std::invalid_argument);
  entry_allocator other;
  entry_allocator::handle own(other);
  completed_queue<int> queue(pool);
  EXPECT_THROW(mutator_log<int>(queue, own), std::invalid_argument);
}
