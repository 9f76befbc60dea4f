// Takes a buffer from a pool and gives it back.
#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>
#include <vector>

#include <boost/lockfree/stack.hpp>

#include <fencepost/buffer_allocator.hpp>

#include "concurrency_kit.h"
#include "harness.hpp"

namespace bench {
namespace {

constexpr std::size_t pool_size = kit_nodes;

template <std::size_t CacheSize>
struct our_pool {
  our_pool() { allocator.reserve(pool_size); }
  fencepost::buffer_allocator<> allocator{{.cache_size = CacheSize}};
};

template <class Pool>
void recycle(benchmark::State& state, Pool& pool) {
  fencepost::buffer_allocator<>::handle own(pool.allocator);
  measure(state, [&] {
    auto* buffer = own.allocate();
    benchmark::DoNotOptimize(buffer);
    benchmark::ClobberMemory();
    own.release(buffer);
    benchmark::ClobberMemory();  // or the cache's count would never leave a register
  });
}

// With no cache, and a quiescent state after each operation.
void recycle_when_quiescent(benchmark::State& state, our_pool<0>& pool) {
  fencepost::epoch_domain::quiescent_handle thread(pool.allocator.epochs());
  fencepost::buffer_allocator<>::handle own(pool.allocator, thread);
  measure(state, [&] {
    auto* buffer = own.allocate();
    benchmark::DoNotOptimize(buffer);
    own.release(buffer);
    thread.quiescent_state();
  });
}

struct held_up_pool : our_pool<0> {
  fencepost::epoch_domain::quiescent_handle stopped{allocator.epochs()};
};

// A reader never leaves its section. Each release is timed by itself, and the clock's own cost is
// part of the mean.
void recycle_behind_reader(benchmark::State& state, held_up_pool& pool) {
  using clock = std::chrono::steady_clock;
  fencepost::buffer_allocator<>::handle own(pool.allocator);
  clock::duration worst{};
  measure(state, [&] {
    auto* buffer = own.allocate();
    const clock::time_point start = clock::now();
    own.release(buffer);
    worst = std::max(worst, clock::now() - start);
  });
  state.counters["worst_us"] = {std::chrono::duration<double, std::micro>(worst).count(),
                                benchmark::Counter::kAvgThreads};
}

// With a fixed capacity it never allocates, and needs no double-width CAS.
struct boost_pool {
  boost_pool() {
    for (char& block : blocks) stack.push(&block);
  }
  std::array<char, pool_size> blocks{};
  boost::lockfree::stack<void*, boost::lockfree::capacity<pool_size>> stack;
};

void recycle_with_boost(benchmark::State& state, boost_pool& pool) {
  measure(state, [&] {
    void* block = nullptr;
    pool.stack.pop(block);
    benchmark::DoNotOptimize(block);
    pool.stack.push(block);
  });
}

void recycle_with_kit(benchmark::State& state, shared_kit& pool) {
  measure_batches(state, batch, [&] { kit_pop_and_push(pool.instance.get(), batch); });
}

struct locked_pool {
  std::mutex lock;
  std::vector<void*> blocks{pool_size, this};
};

void recycle_with_mutex(benchmark::State& state, locked_pool& pool) {
  measure(state, [&] {
    std::unique_lock guard(pool.lock);
    void* block = pool.blocks.back();
    pool.blocks.pop_back();
    guard.unlock();
    benchmark::DoNotOptimize(block);
    guard.lock();
    pool.blocks.push_back(block);
  });
}

[[maybe_unused]] const bool allocation_is_registered = [] {
  add("allocate/fencepost", recycle<our_pool<8>>);
  add("allocate/uncached", recycle<our_pool<0>>);
  add("allocate/ck_stack", recycle_with_kit);
  add("allocate/boost", recycle_with_boost);
  add("allocate/mutex", recycle_with_mutex);
  add("allocate_held_up/fencepost", recycle_behind_reader);
  add("allocate_quiescent/fencepost", recycle_when_quiescent);
  add("allocate_quiescent/ck_stack", recycle_with_kit);
  add("allocate_quiescent/mutex", recycle_with_mutex);
  return true;
}();

}  // namespace
}  // namespace bench
