// The buffer allocator, and the queues that run on it.
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <utility>
#include <vector>

#include <fencepost/buffer_allocator.hpp>
#include <fencepost/buffer_queue.hpp>
#include <fencepost/mutator_log.hpp>

#include "harness.hpp"

namespace {

using fencepost::stress::require;
using fencepost::stress::worker;

using word_allocator = fencepost::buffer_allocator<std::uint64_t>;
using word_buffer = fencepost::buffer<std::uint64_t>;

constexpr std::size_t most_borrowed = 4;

class counted_memory : public fencepost::fallible_resource {
 public:
  void refuse_more() { is_refusing_ = true; }
  std::size_t live_blocks() const { return live_blocks_.load(std::memory_order_relaxed); }

  void* try_allocate(std::size_t bytes, std::size_t alignment) noexcept override {
    if (is_refusing_) return nullptr;
    live_blocks_.fetch_add(1, std::memory_order_relaxed);
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }

 private:
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    live_blocks_.fetch_sub(1, std::memory_order_relaxed);
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }

  std::atomic<std::size_t> live_blocks_{0};
  bool is_refusing_ = false;
};

// Small, so that caches overflow and transfers run all the time.
fencepost::buffer_allocator_options random_options(fencepost::stress::round_context& round,
                                                   counted_memory& memory) {
  return {.capacity = 1 + round.below(8),
          .max_handles = static_cast<std::size_t>(round.threads()),
          .cache_size = round.below(3),
          .transfer_threshold = round.below(12),
          .fallible_memory = &memory};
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
  for (std::size_t count = 1 + self.below(most_borrowed); count != 0; --count) {
    word_buffer* got = own.try_allocate();
    require(got != nullptr, "an allocation fails only if every buffer is in use");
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
  require(pool.pending_count() <= pool.options().transfer_threshold,
          "no more than the threshold stays pending");
  require_all_returned(pool, memory);
}

// There are only as many buffers as the threads can hold, so each allocation needs a recycled one.
FENCEPOST_STRESS(allocator, never_fails_while_buffers_are_idle) {
  counted_memory memory;
  fencepost::epoch_domain epochs;
  fencepost::buffer_allocator_options options = random_options(round, memory);
  options.cache_size = 0;
  options.epochs = &epochs;
  word_allocator pool(options);
  pool.reserve(most_borrowed * round.threads());
  memory.refuse_more();
  round.parallel([&](worker& self) {
    fencepost::epoch_domain::quiescent_handle thread(epochs);
    word_allocator::handle own(pool, thread);
    for (int step = 0; step < 100; ++step) {
      borrow_buffers(own, self);
      if (self.one_in(8)) thread.go_offline();
      if (!thread.is_online() && self.one_in(4)) pool.transfer();
      if (self.one_in(2)) thread.go_online();
      if (thread.is_online() && self.one_in(2)) thread.quiescent_state();
    }
  });
  require_all_returned(pool, memory);
}

// Half of the threads consume. The mutators assist when those fall behind, and the last of them
// closes.
FENCEPOST_STRESS(completed, processes_each_entry_once) {
  constexpr std::size_t per_thread = 300;
  counted_memory memory;
  word_allocator pool(random_options(round, memory));
  const int consumers = round.threads() / 2;
  // Plain, so that an entry which is not published, or has two takers, is a race.
  std::vector<int> visits(per_thread * (round.threads() - consumers));
  const auto visit = [&](std::uint64_t entry) {
    require(++visits.at(entry) == 2, "an entry is logged, and then visited once");
  };
  fencepost::completed_queue<std::uint64_t> queue(
      pool, {.wake_threshold = round.below(16),
             .assist_threshold = 16 + round.below(64),
             .assist = [&](const word_buffer& full) { full.for_each(visit); }});
  std::atomic<int> mutators{round.threads() - consumers};

  round.parallel([&](worker& self) {
    word_allocator::handle own(pool);
    while (self.index() < consumers && queue.wait_for_work()) {
      word_buffer* const taken = queue.take();
      self.maybe_yield(taken != nullptr ? 16 : 1);
      if (taken == nullptr) continue;
      do {
        visit(taken->pop());
      } while (!taken->empty() && !self.one_in(8));
      taken->empty() ? own.release(taken) : queue.put_back(taken);
    }
    if (self.index() < consumers) return;
    fencepost::mutator_log<std::uint64_t> log(queue, own);
    for (std::size_t i = 0; i < per_thread; ++i) {
      const std::size_t entry = (self.index() - consumers) * per_thread + i;
      ++visits[entry];
      log.log(entry);
      self.maybe_yield(64);
    }
    if (mutators.fetch_sub(1, std::memory_order_relaxed) == 1) queue.close();
  });
  const std::size_t counted = queue.entries();
  fencepost::buffer_list<std::uint64_t> rest = queue.take_all();
  require(rest.entries() == counted, "the count is exact at quiescence");
  rest.for_each(visit);
  for (const int count : visits) require(count == 2, "no entry is lost");
  pool.release(std::move(rest));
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
