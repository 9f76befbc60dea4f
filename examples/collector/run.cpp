#include "run.hpp"

#include <chrono>
#include <deque>
#include <thread>
#include <vector>

#include "cycle.hpp"
#include "mutator.hpp"

namespace collector {
namespace {

using fencepost::clock;

constexpr std::chrono::milliseconds longest_idle{50};
constexpr std::chrono::seconds flush_interval{1};

// Until half of the heap is in use. Meanwhile the pacer lets mutators get only a little ahead of
// the allocations that this thread has noticed, so they cannot fill the heap behind its back.
void wait_for_garbage(runtime& shared, cycle_leader& leader) {
  const clock::time_point deadline = clock::now() + longest_idle;
  std::uint64_t noticed = shared.counted.bytes_allocated.total();
  shared.pacer.begin_idle();
  do {
    shared.pacer.notify_waiters();
    leader.refine_cards();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const std::uint64_t allocated = shared.counted.bytes_allocated.total();
    shared.pacer.report((allocated - noticed) / word_bytes);
    noticed = allocated;
  } while (shared.heap.free_pages() > shared.options.pages() / 2 && clock::now() < deadline);
}

}  // namespace

void run(runtime& shared, const std::function<bool()>& finished) {
  std::deque<mutator> mutators;
  while (mutators.size() < shared.options.mutators) mutators.emplace_back(shared, mutators.size());
  cycle_leader leader(shared, mutators);

  std::vector<std::jthread> threads;
  threads.reserve(mutators.size());
  for (mutator& each : mutators) {
    threads.emplace_back([&each](const std::stop_token& stop) { each.run(stop); });
  }

  clock::time_point flushed = clock::now();
  do {
    wait_for_garbage(shared, leader);
    leader.collect();
    if (shared.events && clock::now() - flushed >= flush_interval) {
      shared.events->recorder.flush();
      flushed = clock::now();
    }
  } while (!finished());

  for (std::jthread& each : threads) each.request_stop();
  threads.clear();
  if (shared.events) shared.events->recorder.close();
}

}  // namespace collector
