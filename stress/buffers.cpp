// The buffer allocator, and the queues that run on it.
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <utility>
#include <vector>

#include <fencepost/buffer_allocator.hpp>
#include <fencepost/buffer_queue.hpp>

#include "harness.hpp"

namespace {

using fencepost::stress::require;
using fencepost::stress::worker;

using word_allocator = fencepost::buffer_allocator<std::uint64_t>;
using word_buffer = fencepost::buffer<std::uint64_t>;

class counted_memory : public std::pmr::memory_resource {
 public:
  std::size_t live_blocks() const { return live_blocks_.load(std::memory_order_relaxed); }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    live_blocks_.fetch_add(1, std::memory_order_relaxed);
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    live_blocks_.fetch_sub(1, std::memory_order_relaxed);
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::atomic<std::size_t> live_blocks_{0};
};

// Small, so that caches overflow and transfers run all the time.
fencepost::buffer_allocator_options random_options(fencepost::stress::round_context& round,
                                                   counted_memory& memory) {
  return {.capacity = 1 + round.below(8),
          .max_handles = static_cast<std::size_t>(round.threads()),
          .cache_size = round.below(3),
          .transfer_threshold = round.below(12),
          .memory = &memory};
}

// Requires that every buffer has been released, and every handle is gone.
void require_all_returned(word_allocator& pool, const counted_memory& memory) {
  const std::size_t live = memory.live_blocks();
  require(pool.free_count() + pool.pending_count() == live, "the counts match the live buffers");
  require(pool.transfer(), "the transfer lock is free");
  require(word_allocator::handle(pool).trim(live + 1) == live, "the lists hold every buffer once");
}

// Takes a few buffers, signs them, and gives them back once others have had time to interfere.
void borrow_buffers(word_allocator::handle& own, worker& self) {
  const std::uint64_t signature = self.random();
  fencepost::buffer_list<std::uint64_t> held;
  for (std::size_t count = 1 + self.below(4); count != 0; --count) {
    word_buffer* got = own.allocate();
    require(got->empty(), "a buffer arrives empty");
    while (got->try_push(signature)) {
    }
    held.push_front(got);
  }
  self.maybe_yield();
  held.for_each([&](std::uint64_t word) { require(word == signature, "a buffer has one owner"); });
  if (self.one_in(2)) own.release(held.pop_front());
  own.release(std::move(held));
}

}  // namespace

FENCEPOST_STRESS(allocator, conserves_buffers) {
  counted_memory memory;
  word_allocator pool(random_options(round, memory));
  round.parallel([&](worker& self) {
    for (int visit = 0; visit < 4; ++visit) {
      word_allocator::handle own(pool);
      for (int step = 0; step < 40; ++step) borrow_buffers(own, self);
      if (self.one_in(2)) own.trim(self.below(4));
      if (self.one_in(4)) pool.reserve(1);
    }
  });
  require_all_returned(pool, memory);
}

// Each cycle's buffers are released while the next cycle's workers are already logging.
FENCEPOST_STRESS(queue, visits_each_entry_once) {
  constexpr std::size_t per_thread = 300;
  constexpr int cycles = 3;
  counted_memory memory;
  word_allocator pool(random_options(round, memory));
  fencepost::queue_set<std::uint64_t> set(pool);
  fencepost::buffer_list<std::uint64_t> processed;
  std::vector<int> visits(per_thread * round.threads());

  for (int cycle = 1; cycle <= cycles; ++cycle) {
    round.parallel([&](worker& self) {
      word_allocator::handle own(pool);
      fencepost::local_queue<std::uint64_t> queue(set, own);
      if (self.index() == 0) own.release(std::move(processed));
      for (std::size_t i = 0; i < per_thread; ++i) {
        queue.log(self.index() * per_thread + i);
        if (self.one_in(20)) queue.flush();
        self.maybe_yield(64);
      }
    });
    require(set.entries() == visits.size(), "the count is the number of entries logged");

    fencepost::claim_cursor<std::uint64_t> cursor(set.start_processing());
    round.parallel([&](worker& self) {
      cursor.drain([&](std::uint64_t card) {
        ++visits.at(card);
        self.maybe_yield(64);
      });
    });
    for (const int count : visits) require(count == cycle, "each entry is visited once a cycle");
    processed = set.take_all();
    require(processed.tail()->next() == nullptr, "the tail ends the list");
  }
  pool.dispose(std::move(processed));
  require_all_returned(pool, memory);
}
