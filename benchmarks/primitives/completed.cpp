// Each thread publishes a full buffer to a shared queue, and then takes one. The peers pass the
// buffer's address, and keep no count of entries.
#include <concurrentqueue/concurrentqueue.h>
#include <tbb/concurrent_queue.h>

#include <fencepost/completed_queue.hpp>

#include "harness.hpp"

namespace bench {
namespace {

using entry_buffer = fencepost::buffer<>;

struct buffer_pool {
  fencepost::buffer_allocator<> allocator;
};

template <class Publish, class Take>
void pass_buffers(benchmark::State& state, buffer_pool& pool, Publish publish, Take take) {
  fencepost::buffer_allocator<>::handle own(pool.allocator);
  entry_buffer* held = own.allocate();
  while (held->try_push(&pool)) continue;
  measure(state, [&] {
    publish(held);
    while (!take(held)) continue;
  });
  own.release(held);
}

struct our_queue : buffer_pool {
  fencepost::completed_queue<> queue{allocator};
};

void pass_through_ours(benchmark::State& state, our_queue& shared) {
  pass_buffers(
      state, shared, [&](entry_buffer* full) { shared.queue.publish(full); },
      [&](entry_buffer*& taken) { return (taken = shared.queue.take()) != nullptr; });
}

struct moodycamel_queue : buffer_pool {
  moodycamel::ConcurrentQueue<entry_buffer*> queue;
};

void pass_through_moodycamel(benchmark::State& state, moodycamel_queue& shared) {
  const moodycamel::ProducerToken producer(shared.queue);
  moodycamel::ConsumerToken consumer(shared.queue);
  pass_buffers(
      state, shared, [&](entry_buffer* full) { shared.queue.enqueue(producer, full); },
      [&](entry_buffer*& taken) { return shared.queue.try_dequeue(consumer, taken); });
}

struct tbb_queue : buffer_pool {
  tbb::concurrent_queue<entry_buffer*> queue;
};

void pass_through_tbb(benchmark::State& state, tbb_queue& shared) {
  pass_buffers(
      state, shared, [&](entry_buffer* full) { shared.queue.push(full); },
      [&](entry_buffer*& taken) { return shared.queue.try_pop(taken); });
}

[[maybe_unused]] const bool passing_is_registered = [] {
  add("completed/fencepost", pass_through_ours);
  add("completed/moodycamel", pass_through_moodycamel);
  add("completed/tbb", pass_through_tbb);
  return true;
}();

}  // namespace
}  // namespace bench
