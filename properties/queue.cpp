// local_queue, queue_set and claim_cursor against vectors of entries.
#include <algorithm>
#include <array>
#include <cstddef>
#include <new>
#include <ostream>
#include <stdexcept>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

#include <fencepost/buffer_queue.hpp>

#include "metered_memory.hpp"

namespace {

using card_allocator = fencepost::buffer_allocator<int>;

// Cards are numbered as they are logged.
struct queue_reference {
  std::size_t capacity = 1;
  int next_card = 0;
  std::array<std::vector<int>, 2> unflushed{};
  std::vector<int> merged{};  // sorted
  bool processing = false;
};

struct queue_system {
  explicit queue_system(std::size_t capacity)
      : pool({.capacity = capacity,
              .max_handles = 1,
              .cache_size = 1,
              .transfer_threshold = 2,
              .memory = &memory}) {}
  // The queues flush as they go, which needs the collecting phase.
  ~queue_system() { buffers.release(set.take_all()); }

  fencepost::properties::metered_memory memory;
  card_allocator pool;
  card_allocator::handle buffers{pool};
  fencepost::queue_set<int> set{pool};
  std::array<fencepost::local_queue<int>, 2> queues{fencepost::local_queue<int>(set, buffers),
                                                    fencepost::local_queue<int>(set, buffers)};
};

using queue_command = rc::state::Command<queue_reference, queue_system>;

std::vector<int> sorted_cards(const fencepost::buffer_list<int>& list) {
  std::vector<int> cards;
  list.for_each([&](int card) { cards.push_back(card); });
  std::sort(cards.begin(), cards.end());
  return cards;
}

struct log_cards : queue_command {
  // Favours runs that end at a buffer's boundary, or next to it.
  explicit log_cards(const queue_reference& cards)
      : count(*rc::gen::element<std::size_t>(1, cards.capacity - 1, cards.capacity,
                                             cards.capacity + 1, 2 * cards.capacity)) {}

  std::size_t worker = *rc::gen::element<std::size_t>(0, 1);
  std::size_t count;
  bool short_of_memory = *rc::gen::arbitrary<bool>();

  void apply(queue_reference& cards) const override {
    for (std::size_t i = 0; i < count; ++i) cards.unflushed[worker].push_back(cards.next_card++);
  }
  void run(const queue_reference& before, queue_system& system) const override {
    fencepost::local_queue<int>& queue = system.queues[worker];
    for (std::size_t i = 0; i < count; ++i) {
      const int card = before.next_card + static_cast<int>(i);
      if (short_of_memory) system.memory.limit_to(0);
      try {
        queue.log(card);
      } catch (const std::bad_alloc&) {
        RC_ASSERT(queue.entries() == before.unflushed[worker].size() + i);
        system.memory.lift_limit();
        queue.log(card);
      }
      system.memory.lift_limit();
    }
    RC_ASSERT(queue.entries() == before.unflushed[worker].size() + count);
    RC_ASSERT(system.set.entries() == before.merged.size());
  }
  void show(std::ostream& out) const override {
    out << "log " << count << " on " << worker << (short_of_memory ? ", short of memory" : "");
  }
};

struct flush_cards : queue_command {
  std::size_t worker = *rc::gen::element<std::size_t>(0, 1);

  void apply(queue_reference& cards) const override {
    if (cards.processing) return;
    for (const int card : std::exchange(cards.unflushed[worker], {})) cards.merged.push_back(card);
    std::sort(cards.merged.begin(), cards.merged.end());
  }
  void run(const queue_reference& before, queue_system& system) const override {
    if (before.processing && !before.unflushed[worker].empty()) {
      RC_ASSERT_THROWS_AS(system.queues[worker].flush(), std::logic_error);
    } else {
      system.queues[worker].flush();
    }
    const queue_reference after = nextState(before);
    RC_ASSERT(system.queues[worker].entries() == after.unflushed[worker].size());
    RC_ASSERT(system.set.entries() == after.merged.size());
  }
  void show(std::ostream& out) const override { out << "flush " << worker; }
};

struct claim_cards : queue_command {
  void apply(queue_reference& cards) const override { cards.processing = true; }
  void run(const queue_reference& before, queue_system& system) const override {
    fencepost::claim_cursor<int> cursor(system.set.start_processing());
    RC_ASSERT(system.set.phase() == fencepost::queue_phase::processing);
    std::vector<int> claimed;
    while (const fencepost::buffer<int>* each = cursor.claim()) {
      RC_ASSERT(!each->empty());
      const auto start = static_cast<std::ptrdiff_t>(claimed.size());
      each->for_each([&](int card) { claimed.push_back(card); });
      RC_ASSERT(std::is_sorted(claimed.begin() + start, claimed.end()));
    }
    std::sort(claimed.begin(), claimed.end());
    RC_ASSERT(claimed == before.merged);
  }
};

struct take_cards : queue_command {
  bool merge_back = *rc::gen::arbitrary<bool>();

  void apply(queue_reference& cards) const override {
    cards.processing = false;
    if (!merge_back) cards.merged.clear();
  }
  void run(const queue_reference& before, queue_system& system) const override {
    fencepost::buffer_list<int> all = system.set.take_all();
    const fencepost::buffer<int>* last = nullptr;
    for (const auto* each = all.head(); each != nullptr; each = each->next()) last = each;
    RC_ASSERT(all.tail() == last);
    RC_ASSERT(all.entries() == before.merged.size());
    RC_ASSERT(sorted_cards(all) == before.merged);
    RC_ASSERT(system.set.phase() == fencepost::queue_phase::collecting);
    if (merge_back) {
      system.set.merge(std::move(all));
    } else {
      system.buffers.release(std::move(all));
    }
    RC_ASSERT(system.set.entries() == nextState(before).merged.size());
  }
  void show(std::ostream& out) const override {
    out << (merge_back ? "take_all and merge back" : "take_all and release");
  }
};

}  // namespace

RC_GTEST_PROP(queue, matches_vectors, ()) {
  const queue_reference initial{.capacity = *rc::gen::element<std::size_t>(1, 2, 3, 8)};
  queue_system system(initial.capacity);
  rc::state::check(initial, system,
                   rc::state::gen::execOneOfWithArgs<log_cards, log_cards, flush_cards, flush_cards,
                                                     claim_cards, take_cards>());
}

TEST(queue, out_of_memory_loses_no_logged_entry) {
  queue_system system(2);
  system.memory.limit_to(2);
  for (const int card : {0, 1, 2, 3}) system.queues[0].log(card);
  EXPECT_THROW(system.queues[0].log(4), std::bad_alloc);
  EXPECT_THROW(system.queues[0].log(4), std::bad_alloc);
  system.queues[0].flush();
  fencepost::buffer_list<int> all = system.set.take_all();
  EXPECT_EQ(sorted_cards(all), (std::vector{0, 1, 2, 3}));
  system.buffers.release(std::move(all));
  EXPECT_NO_THROW(system.queues[0].log(4));
}

TEST(queue, destruction_flushes_and_keeps_duplicates) {
  queue_system system(2);
  {
    fencepost::local_queue<int> brief(system.set, system.buffers);
    for (const int card : {7, 7, 7}) brief.log(card);
  }
  fencepost::buffer_list<int> all = system.set.take_all();
  EXPECT_EQ(sorted_cards(all), (std::vector{7, 7, 7}));
  system.buffers.release(std::move(all));
}

TEST(queue, a_set_releases_what_it_still_holds) {
  queue_system system(2);
  {
    fencepost::queue_set<int> brief(system.pool);
    fencepost::local_queue<int>(brief, system.buffers).log(7);
    brief.start_processing();
    EXPECT_EQ(system.memory.live_blocks(), 1U);
  }
  EXPECT_EQ(system.pool.pending_count() + system.pool.free_count(), 1U);
}

TEST(queue, refuses_a_handle_of_another_allocator) {
  queue_system system(2);
  card_allocator other;
  card_allocator::handle foreign(other);
  EXPECT_THROW(fencepost::local_queue<int>(system.set, foreign), std::invalid_argument);
}

TEST(queue, a_list_that_is_popped_empty_has_no_tail) {
  queue_system system(2);
  fencepost::buffer_list<int> list;
  list.push_front(system.buffers.allocate());
  list.push_front(system.buffers.allocate());
  system.buffers.release(list.pop_front());
  EXPECT_NE(list.head(), nullptr);
  EXPECT_EQ(list.tail(), list.head());
  system.buffers.release(list.pop_front());
  EXPECT_EQ(list.tail(), nullptr);
  EXPECT_EQ(list.pop_front(), nullptr);
}
