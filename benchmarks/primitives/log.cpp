// Threads log pointers into one shared collection. Emptying it is not timed, and leaves each
// contender whatever memory it keeps for reuse.
#include <array>
#include <barrier>
#include <mutex>
#include <optional>
#include <vector>

#include <concurrentqueue/concurrentqueue.h>
#include <tbb/concurrent_queue.h>

#include <fencepost/buffer_queue.hpp>

#include "harness.hpp"

namespace bench {
namespace {

// Long enough that meeting at a barrier costs next to nothing, and short enough to stay in cache.
constexpr int entries_in_round = 1 << 16;

void* entry_for(int index) { return reinterpret_cast<void*>(std::uintptr_t(index) * 8); }

struct rounds {
  // Every thread logs, and then the first empties the collection.
  template <class Log, class Empty>
  void run(benchmark::State& state, Log log_round, Empty empty) {
    std::call_once(made_, [&] { meeting_.emplace(state.threads()); });
    measure_batches(state, entries_in_round, [&] {
      log_round();
      meeting_->arrive_and_wait();
      state.PauseTiming();
      if (state.thread_index() == 0) empty();
      meeting_->arrive_and_wait();
      state.ResumeTiming();
    });
  }

 private:
  std::once_flag made_;
  std::optional<std::barrier<>> meeting_;
};

struct our_log : rounds {
  fencepost::buffer_allocator<> allocator;
  fencepost::queue_set<> set{allocator};
};

// It merges after every `batch` entries, which is far more often than a collector would.
void log_entries(benchmark::State& state, our_log& shared) {
  fencepost::buffer_allocator<>::handle own(shared.allocator);
  fencepost::local_queue<> queue(shared.set, own);
  const auto log_round = [&] {
    for (int logged = 0; logged < entries_in_round; logged += batch) {
      for (int i = 0; i < batch; ++i) queue.log(entry_for(i));
      queue.flush();
    }
  };
  shared.run(state, log_round, [&] { own.release(shared.set.take_all()); });
}

// Blocks as large as our buffers.
struct large_blocks : moodycamel::ConcurrentQueueDefaultTraits {
  static constexpr std::size_t BLOCK_SIZE = 256;
};

struct moodycamel_log : rounds {
  moodycamel::ConcurrentQueue<void*, large_blocks> queue;
};

void log_with_moodycamel(benchmark::State& state, moodycamel_log& shared) {
  const moodycamel::ProducerToken token(shared.queue);
  const auto log_round = [&] {
    for (int i = 0; i < entries_in_round; ++i) shared.queue.enqueue(token, entry_for(i));
  };
  shared.run(state, log_round, [&] {
    std::array<void*, batch> taken;
    while (shared.queue.try_dequeue_bulk(taken.begin(), taken.size()) != 0) continue;
  });
}

struct tbb_log : rounds {
  tbb::concurrent_queue<void*> queue;
};

void log_with_tbb(benchmark::State& state, tbb_log& shared) {
  const auto log_round = [&] {
    for (int i = 0; i < entries_in_round; ++i) shared.queue.push(entry_for(i));
  };
  shared.run(state, log_round, [&] { shared.queue.clear(); });
}

struct locked_log : rounds {
  std::mutex lock;
  std::vector<void*> entries;
};

void log_with_mutex(benchmark::State& state, locked_log& shared) {
  const auto log_round = [&] {
    for (int i = 0; i < entries_in_round; ++i) {
      const std::lock_guard guard(shared.lock);
      shared.entries.push_back(entry_for(i));
    }
  };
  shared.run(state, log_round, [&] { shared.entries.clear(); });
}

[[maybe_unused]] const bool logging_is_registered = [] {
  add("log/fencepost", log_entries);
  add("log/moodycamel", log_with_moodycamel);
  add("log/tbb", log_with_tbb);
  add("log/mutex", log_with_mutex);
  return true;
}();

}  // namespace
}  // namespace bench
