// buffer_allocator against plain counters, and buffer against a vector.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

#include <fencepost/buffer_allocator.hpp>

#include "metered_memory.hpp"

namespace {

using fencepost::properties::metered_memory;
using int_allocator = fencepost::buffer_allocator<int>;

// How many buffers are in each place.
struct allocator_reference {
  std::size_t cache_size = 0;
  std::size_t threshold = 0;
  std::size_t owned = 0;
  std::array<std::size_t, 2> cached{};
  std::size_t pending = 0;
  std::size_t free = 0;

  void transfer() { free += std::exchange(pending, 0); }
  void share(std::size_t buffers) {
    pending += buffers;
    if (buffers != 0 && pending > threshold) transfer();
  }
};

struct allocator_system {
  explicit allocator_system(const allocator_reference& shape)
      : pool({.capacity = 1,
              .max_handles = 2,
              .cache_size = shape.cache_size,
              .transfer_threshold = shape.threshold,
              .memory = &memory}) {}
  ~allocator_system() {
    for (fencepost::buffer<int>* each : owned) handles[0].release(each);
  }

  metered_memory memory;
  int_allocator pool;
  std::array<int_allocator::handle, 2> handles{int_allocator::handle(pool),
                                               int_allocator::handle(pool)};
  std::vector<fencepost::buffer<int>*> owned;
};

// Acts through one of the handles, and then compares every count.
struct allocator_command : rc::state::Command<allocator_reference, allocator_system> {
  std::size_t handle = *rc::gen::element<std::size_t>(0, 1);
  std::size_t amount = *rc::gen::element<std::size_t>(1, 1, 2, 3, 5);

  virtual const char* name() const = 0;
  virtual void act(const allocator_reference& before, allocator_system& system) const = 0;

  void run(const allocator_reference& before, allocator_system& system) const final {
    act(before, system);
    const allocator_reference after = nextState(before);
    RC_ASSERT(system.pool.free_count() == after.free);
    RC_ASSERT(system.pool.pending_count() == after.pending);
    RC_ASSERT(system.handles[handle].cached_count() == after.cached[handle]);
    RC_ASSERT(system.memory.live_blocks() ==
              after.owned + after.cached[0] + after.cached[1] + after.pending + after.free);
  }
  void show(std::ostream& out) const final { out << name() << ' ' << amount << " on " << handle; }
};

struct allocate_buffers : allocator_command {
  const char* name() const override { return "allocate"; }
  void apply(allocator_reference& counts) const override {
    const std::size_t hits = std::min(amount, counts.cached[handle]);
    counts.cached[handle] -= hits;
    counts.free -= std::min(amount - hits, counts.free);
    counts.owned += amount;
  }
  void act(const allocator_reference& /*before*/, allocator_system& system) const override {
    for (std::size_t i = 0; i < amount; ++i) {
      fencepost::buffer<int>* got = system.handles[handle].allocate();
      RC_ASSERT(std::count(system.owned.begin(), system.owned.end(), got) == 0);
      system.owned.push_back(got);
      RC_ASSERT(got->empty() && got->next() == nullptr);
      RC_ASSERT(got->try_push(7));
    }
  }
};

// More than one buffer goes as a list.
struct release_buffers : allocator_command {
  const char* name() const override { return "release"; }
  void checkPreconditions(const allocator_reference& counts) const override {
    RC_PRE(counts.owned >= amount);
  }
  void apply(allocator_reference& counts) const override {
    const std::size_t kept = std::min(amount, counts.cache_size - counts.cached[handle]);
    counts.owned -= amount;
    counts.cached[handle] += kept;
    counts.share(amount - kept);
  }
  void act(const allocator_reference& /*before*/, allocator_system& system) const override {
    fencepost::buffer_list<int> list;
    for (std::size_t i = 0; i < amount; ++i) {
      list.push_front(system.owned.back());
      system.owned.pop_back();
    }
    if (amount == 1) return system.handles[handle].release(list.pop_front());
    system.handles[handle].release(std::move(list));
  }
};

struct flush_the_cache : allocator_command {
  const char* name() const override { return "flush_cache"; }
  void apply(allocator_reference& counts) const override {
    counts.share(std::exchange(counts.cached[handle], 0));
  }
  void act(const allocator_reference& /*before*/, allocator_system& system) const override {
    system.handles[handle].flush_cache();
  }
};

struct transfer_pending : allocator_command {
  const char* name() const override { return "transfer"; }
  void apply(allocator_reference& counts) const override { counts.transfer(); }
  void act(const allocator_reference& /*before*/, allocator_system& system) const override {
    RC_ASSERT(system.pool.transfer());
  }
};

struct reserve_buffers : allocator_command {
  const char* name() const override { return "reserve"; }
  void apply(allocator_reference& counts) const override { counts.free += amount; }
  void act(const allocator_reference& /*before*/, allocator_system& system) const override {
    system.pool.reserve(amount);
  }
};

struct trim_buffers : allocator_command {
  const char* name() const override { return "trim"; }
  void apply(allocator_reference& counts) const override {
    counts.free -= std::min(amount, counts.free);
  }
  void act(const allocator_reference& before, allocator_system& system) const override {
    RC_ASSERT(system.handles[handle].trim(amount) == std::min(amount, before.free));
  }
};

}  // namespace

RC_GTEST_PROP(allocator, matches_plain_counters, ()) {
  const allocator_reference initial{.cache_size = *rc::gen::element<std::size_t>(
                                        0, 1, 3, fencepost::buffer_allocator_options::cache_limit),
                                    .threshold = *rc::gen::element<std::size_t>(0, 1, 4, SIZE_MAX)};
  allocator_system system(initial);
  rc::state::check(
      initial, system,
      rc::state::gen::execOneOfWithArgs<allocate_buffers, allocate_buffers, release_buffers,
                                        release_buffers, flush_the_cache, transfer_pending,
                                        reserve_buffers, trim_buffers>());
}

RC_GTEST_PROP(buffer, keeps_what_fits_in_order, (const std::vector<int>& entries)) {
  // One short of the entries, exactly enough, or one to spare.
  const std::size_t capacity =
      std::max<std::size_t>(entries.size() + *rc::gen::element<std::size_t>(0, 1, 2), 2) - 1;
  int_allocator pool({.capacity = capacity, .max_handles = 1});
  int_allocator::handle own(pool);
  fencepost::buffer<int>* filled = own.allocate();
  std::vector<int> accepted;
  for (const int entry : entries) {
    const bool fits = accepted.size() < capacity;
    RC_ASSERT(filled->full() == !fits);
    RC_ASSERT(filled->try_push(entry) == fits);
    if (fits) accepted.push_back(entry);
    RC_ASSERT(filled->size() == accepted.size());
    RC_ASSERT((*filled)[accepted.size() - 1] == accepted.back());
  }
  std::vector<int> visited;
  filled->for_each([&](int entry) { visited.push_back(entry); });
  own.release(filled);
  RC_ASSERT(visited == accepted);
}

TEST(buffer, aligns_wide_entries) {
  struct alignas(16) wide {
    int value;
  };
  metered_memory memory;
  fencepost::buffer_allocator<wide> pool({.capacity = 3, .max_handles = 1, .memory = &memory});
  fencepost::buffer_allocator<wide>::handle own(pool);
  fencepost::buffer<wide>* filled = own.allocate();
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(filled) % alignof(wide), 0U);
  EXPECT_EQ(memory.live_bytes(), fencepost::buffer<wide>::bytes_for(3));
  EXPECT_EQ(memory.live_bytes() % alignof(wide), 0U) << "the slots end the block";
  EXPECT_TRUE(filled->try_push({7}));
  EXPECT_EQ((*filled)[0].value, 7);
  own.release(filled);
}

TEST(allocator, refuses_bad_options) {
  EXPECT_THROW(int_allocator({.capacity = 0}), std::invalid_argument);
  EXPECT_THROW(int_allocator({.capacity = SIZE_MAX}), std::invalid_argument);
  EXPECT_THROW(int_allocator({.capacity = SIZE_MAX / sizeof(int)}), std::invalid_argument);
  EXPECT_THROW(int_allocator({.max_handles = 0}), std::invalid_argument);
  EXPECT_THROW(int_allocator({.cache_size = 33}), std::invalid_argument);
  EXPECT_THROW(int_allocator({.memory = nullptr}), std::invalid_argument);
}

TEST(allocator, refuses_one_handle_too_many) {
  int_allocator pool({.max_handles = 1});
  const int_allocator::handle only(pool);
  EXPECT_THROW(int_allocator::handle{pool}, std::length_error);
}

TEST(allocator, frees_cached_pending_and_free_buffers_at_the_end) {
  metered_memory memory;
  {
    int_allocator pool({.cache_size = 1, .memory = &memory});
    int_allocator::handle own(pool);
    for (fencepost::buffer<int>* each : {own.allocate(), own.allocate()}) own.release(each);
    pool.reserve(1);
    EXPECT_EQ(memory.live_blocks(), 3U);
  }
  EXPECT_EQ(memory.live_blocks(), 0U);
  EXPECT_EQ(memory.live_bytes(), 0U);
}

TEST(allocator, out_of_memory_uses_pending_buffers_before_it_throws) {
  metered_memory memory;
  memory.limit_to(1);
  int_allocator pool({.cache_size = 0, .memory = &memory});
  int_allocator::handle own(pool);
  fencepost::buffer<int>* only = own.allocate();
  EXPECT_THROW(own.release(own.allocate()), std::bad_alloc);
  own.release(only);
  ASSERT_EQ(own.try_reuse(), nullptr);
  EXPECT_EQ(own.allocate(), only);
  own.release(only);
}

TEST(allocator, try_forms_report_that_memory_has_run_out) {
  metered_memory memory;
  memory.limit_to(1);
  int_allocator pool({.max_handles = 1, .memory = &memory});
  std::optional<int_allocator::handle> own = pool.try_attach();
  ASSERT_TRUE(own.has_value());
  EXPECT_FALSE(pool.try_attach().has_value());
  EXPECT_FALSE(pool.try_reserve(2));
  fencepost::buffer<int>* only = own->try_allocate();
  ASSERT_NE(only, nullptr);
  EXPECT_EQ(own->try_allocate(), nullptr);
  own->release(only);
}

TEST(allocator, a_moved_handle_keeps_its_cache_and_its_place) {
  int_allocator pool({.max_handles = 2});
  std::vector<int_allocator::handle> handles;
  handles.emplace_back(pool);
  handles[0].release(handles[0].allocate());
  handles.emplace_back(pool);
  EXPECT_EQ(handles[0].cached_count(), 1U);
  handles[0] = std::move(handles[1]);
  EXPECT_EQ(pool.pending_count(), 1U) << "the handle that was replaced has flushed its cache";
  EXPECT_TRUE(pool.try_attach().has_value());
}

RC_GTEST_PROP(allocator, does_not_grow_behind_a_stopped_reader, (bool is_online)) {
  const auto threshold = *rc::gen::inRange<std::size_t>(0, 12);
  const auto held_at_once = *rc::gen::inRange<std::size_t>(1, 20);
  metered_memory memory;
  fencepost::epoch_domain epochs;
  int_allocator pool(
      {.cache_size = 0, .transfer_threshold = threshold, .memory = &memory, .epochs = &epochs});
  const fencepost::epoch_domain::quiescent_handle stopped(epochs);
  fencepost::epoch_domain::quiescent_handle thread(epochs);
  if (!is_online) thread.go_offline();
  int_allocator::handle own(pool, thread);
  for (int round = 0; round < 100; ++round) {
    fencepost::buffer_list<int> held;
    for (std::size_t i = 0; i < held_at_once; ++i) held.push_front(own.allocate());
    while (!held.empty()) own.release(held.pop_front());
  }
  own.flush_cache();
  RC_ASSERT(pool.free_count() == 0U);
  RC_ASSERT(pool.pending_count() == memory.live_blocks());
  RC_ASSERT(memory.live_blocks() <= held_at_once + 3 * (threshold + 1));
}

TEST(allocator, an_online_thread_does_not_hold_up_its_own_transfers) {
  int_allocator pool({.cache_size = 0, .transfer_threshold = 0});
  fencepost::epoch_domain::quiescent_handle thread(pool.epochs());
  int_allocator::handle own(pool, thread);
  own.release(own.allocate());
  EXPECT_EQ(pool.free_count(), 1U);
  EXPECT_THROW(own.trim(1), std::logic_error);
  thread.go_offline();
  EXPECT_EQ(own.trim(1), 1U);
}

TEST(allocator, refuses_a_reader_of_another_domain) {
  int_allocator pool;
  fencepost::epoch_domain other;
  fencepost::epoch_domain::handle reader(other);
  EXPECT_THROW(int_allocator::handle(pool, reader), std::invalid_argument);
}

RC_GTEST_PROP(buffer, erases_and_pops_like_a_vector, (std::vector<int> entries)) {
  int_allocator pool({.capacity = entries.size() + 1});
  int_allocator::handle own(pool);
  fencepost::buffer<int>* filled = own.allocate();
  for (const int entry : entries) RC_ASSERT(filled->try_push(entry));
  const auto is_odd = [](int entry) { return entry % 2 != 0; };
  filled->erase_if(is_odd);
  std::erase_if(entries, is_odd);
  std::vector<int> popped;
  while (!filled->empty()) popped.insert(popped.begin(), filled->pop());
  own.release(filled);
  RC_ASSERT(popped == entries);
}

TEST(allocator, out_of_memory_keeps_a_partial_reserve) {
  metered_memory memory;
  memory.limit_to(2);
  int_allocator pool({.memory = &memory});
  EXPECT_THROW(pool.reserve(3), std::bad_alloc);
  EXPECT_EQ(pool.free_count(), 2U);
}
