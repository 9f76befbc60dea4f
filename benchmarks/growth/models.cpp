// Models with one execution, or few, whose size is the environment's N. Ten times the size should
// cost about ten times as much. measure.sh says what each suite is asked to do.
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <fencepost/model.hpp>

namespace {

const int size = std::getenv("N") != nullptr ? std::atoi(std::getenv("N")) : 10;
constexpr std::size_t unlimited = 100'000'000;
constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;
constexpr auto release = std::memory_order_release;

// Two threads each call step(thread, i) for every i below the size.
template <class Step>
void two_loops(Step step) {
  fencepost::parallel_n(2, [&](int me) {
    for (int i = 0; i < size; ++i) step(me, i);
  });
}

// The size is in KiB.
template <class Item>
std::size_t items_in_heap() {
  return static_cast<std::size_t>(size) * 1024 / sizeof(Item);
}

auto* const older_block = static_cast<unsigned char*>(std::calloc(items_in_heap<char>(), 1));

// Each of `threads` calls touch(thread, item) for every item of a block.
template <class Item, class Touch>
void touch_heap(int threads, Touch touch) {
  const std::size_t count = items_in_heap<Item>();
  auto* const items = static_cast<Item*>(std::calloc(count, sizeof(Item)));
  fencepost::parallel_n(threads, [=](int me) {
    for (std::size_t i = 0; i < count; ++i) touch(me, i, items[i]);
  });
  std::free(items);
}

}  // namespace

FENCEPOST_MODEL(steps, seq_cst, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int) { own[me].store(own[me].load() + 1); });
}

FENCEPOST_MODEL(steps, seq_cst_updates, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int) { own[me].fetch_add(1); });
}

FENCEPOST_MODEL(steps, seq_cst_fences, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int) {
    own[me].store(own[me].load(relaxed) + 1, relaxed);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  });
}

FENCEPOST_MODEL(steps, acquire_fences, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int) {
    own[me].store(own[me].load(relaxed) + 1, release);
    std::atomic_thread_fence(acquire);
  });
}

FENCEPOST_MODEL(steps, loads_of_one_location, .max_steps = unlimited) {
  std::atomic<int> shared{1};
  int sums[2] = {};
  two_loops([&](int me, int) { sums[me] += shared.load(); });
}

FENCEPOST_MODEL(steps, loads_of_one_write, .max_steps = unlimited) {
  std::atomic<int> shared{0};
  shared.store(1);
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int i) { own[me].store(shared.load(relaxed) + i, relaxed); });
}

FENCEPOST_MODEL(steps, relaxed_copies, .max_steps = unlimited) {
  std::atomic<int> from[2] = {};
  std::atomic<int> to[2] = {};
  two_loops([&](int me, int) {
    to[me].store(from[me].load(relaxed) + 1, relaxed);
    from[me].store(to[me].load(relaxed), relaxed);
  });
}

FENCEPOST_MODEL(steps, weak_cas, .spurious = 0, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int i) { own[me].compare_exchange_weak(i, i + 1); });
}

FENCEPOST_MODEL(steps, locks, .max_steps = unlimited) {
  std::mutex own[2];
  std::atomic<int> counts[2] = {};
  two_loops([&](int me, int i) {
    const std::lock_guard held(own[me]);
    counts[me].store(i, relaxed);
  });
}

FENCEPOST_MODEL(steps, notifies, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int i) {
    own[me].store(i);
    own[me].notify_one();
  });
}

FENCEPOST_MODEL(steps, around_a_flag, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  std::atomic<bool> flag{false};
  two_loops([&](int me, int i) {
    if (i == size / 2 && me == 0) flag.store(true, relaxed);
    if (i == size / 2 && me == 1) flag.load(relaxed);
    own[me].store(own[me].load(relaxed) + 1, relaxed);
  });
}

FENCEPOST_MODEL(steps, around_seq_cst_flags, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  std::atomic<bool> flags[2] = {};
  two_loops([&](int me, int i) {
    if (i == size / 2) {
      flags[me].store(true);
      flags[1 - me].load();
    }
    own[me].store(own[me].load() + own[me].load());
    std::atomic_thread_fence(std::memory_order_seq_cst);
  });
}

FENCEPOST_MODEL(steps, loads_around_seq_cst_flags, .max_steps = unlimited) {
  std::atomic<int> shared{0};
  std::atomic<bool> flags[2] = {};
  int sums[2] = {};
  shared.store(1);
  two_loops([&](int me, int i) {
    if (i == size / 3) flags[me].store(true);
    if (i == size - 1) flags[1 - me].load();
    sums[me] += shared.load();
  });
}

FENCEPOST_MODEL(steps, many_locations, .max_steps = unlimited) {
  std::vector<std::atomic<int>> all(2 * static_cast<std::size_t>(size));
  two_loops([&](int me, int i) { all[2 * i + me].store(all[2 * i + me].load() + 1); });
}

FENCEPOST_MODEL(steps, many_blocks, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int i) {
    const auto block = std::make_unique<std::atomic<int>>(i);
    own[me].store(block->load(), relaxed);
  });
}

FENCEPOST_MODEL(steps, many_threads, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  for (int i = 0; i < size / 10; ++i) fencepost::parallel_n(2, [&](int me) { ++own[me]; });
}

FENCEPOST_MODEL(steps, ints_in_a_word, .max_steps = unlimited) {
  alignas(8) int plain[2] = {};
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int) { own[me].store(++plain[me], relaxed); });
}

FENCEPOST_MODEL(steps, bytes_in_a_word, .max_steps = unlimited) {
  alignas(8) unsigned char plain[8] = {};
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int i) { own[me].store(++plain[i % 4 * 2 + me], relaxed); });
}

FENCEPOST_MODEL(steps, bit_fields_in_a_word, .max_steps = unlimited) {
  struct alignas(8) {
    unsigned first : 5;
    unsigned : 0;
    unsigned second : 9;
  } bits{};
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int) { own[me].store(me == 0 ? ++bits.first : ++bits.second, relaxed); });
}

FENCEPOST_MODEL(steps, plain_beside_atomic, .max_steps = unlimited) {
  struct alignas(8) {
    int plain;
    std::atomic<int> atomic;
  } own[2] = {};
  two_loops([&](int me, int) { own[me].atomic.store(++own[me].plain, relaxed); });
}

// These fail, and the report is what costs.
FENCEPOST_MODEL(trace, stores, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int i) { own[me].store(i, relaxed); });
  fencepost::check(own[0].load(relaxed) < 0);
}

FENCEPOST_MODEL(trace, updates, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  two_loops([&](int me, int) { own[me].fetch_add(own[me].load() % 2 + 1); });
  fencepost::check(own[0].load(relaxed) < 0);
}

FENCEPOST_MODEL(trace, race, .max_steps = unlimited) {
  std::atomic<int> own[2] = {};
  int plain = 0;
  two_loops([&](int me, int i) {
    own[me].store(i, relaxed);
    if (i == size - 1) ++plain;
  });
}

FENCEPOST_MODEL(outcomes, chosen) { fencepost::observe(std::to_string(fencepost::choose(size))); }

FENCEPOST_MODEL(heap, words) {
  touch_heap<long>(1, [](int, std::size_t, long& word) { word = 1; });
}

FENCEPOST_MODEL(heap, bytes) {
  touch_heap<char>(1, [](int, std::size_t, char& byte) { ++byte; });
}

FENCEPOST_MODEL(heap, ints_in_turn) {
  touch_heap<int>(2, [](int me, std::size_t i, int& item) {
    if (static_cast<int>(i % 2) == me) ++item;
  });
}

FENCEPOST_MODEL(heap, read_by_four_threads) {
  std::vector<long> words(items_in_heap<long>(), 1);
  fencepost::parallel_n(4, [&](int) {
    long sum = 0;
    for (const long word : words) sum += word;
    fencepost::check(sum > 0);
  });
}

FENCEPOST_MODEL(heap, between_steps, .max_steps = unlimited) {
  std::atomic<int> progress{0};
  touch_heap<long>(1, [&](int, std::size_t i, long& word) {
    word = 1;
    if (i % 4096 == 0) progress.fetch_add(1, relaxed);
  });
}

FENCEPOST_MODEL(heap, older_than_the_model) {
  fencepost::parallel([] {
    for (std::size_t i = 0; i < items_in_heap<char>(); ++i) fencepost::check(++older_block[i] == 1);
  });
}

FENCEPOST_MODEL(heap, memset) {
  std::vector<char> bytes(items_in_heap<char>());
  const std::size_t half = bytes.size() / 2;
  fencepost::parallel_n(2, [&](int me) { std::memset(&bytes[me * half], 1, half); });
}

FENCEPOST_MODEL(heap, small_blocks) {
  struct node {
    node* next;
    long payload[3];
  };
  fencepost::parallel([] {
    node* first = nullptr;
    for (std::size_t i = 0; i < items_in_heap<node>(); ++i) first = new node{first, {1, 2, 3}};
    while (first != nullptr) delete std::exchange(first, first->next);
  });
}
