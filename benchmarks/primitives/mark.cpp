// Marks bits in a random order. Each contender tells its caller whether it set the bit.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include <fencepost/mark_bitmap.hpp>

#include "harness.hpp"

namespace bench {
namespace {

constexpr std::size_t bits_for_each_thread = 1 << 16;
constexpr std::size_t marked_bits = 8 * bits_for_each_thread;

struct our_marks {
  bool mark(std::size_t index) { return bitmap.mark(index); }
  void clear(std::size_t first, std::size_t end) { bitmap.clear_quiescent(first, end); }

  fencepost::mark_bitmap bitmap{marked_bits};
};

struct bare_marks {
  bool mark(std::size_t index) {
    const std::uint64_t bit = std::uint64_t{1} << index % 64;
    return (words[index / 64].fetch_or(bit, std::memory_order_relaxed) & bit) == 0;
  }
  void clear(std::size_t first, std::size_t end) {
    for (std::size_t word = first / 64; word < end / 64; ++word) {
      words[word].store(0, std::memory_order_relaxed);
    }
  }

  std::array<std::atomic<std::uint64_t>, marked_bits / 64> words{};
};

struct locked_marks {
  bool mark(std::size_t index) {
    const std::uint64_t bit = std::uint64_t{1} << index % 64;
    const std::lock_guard guard(lock);
    return (std::exchange(words[index / 64], words[index / 64] | bit) & bit) == 0;
  }
  void clear(std::size_t first, std::size_t end) {
    std::fill(words.begin() + first / 64, words.begin() + end / 64, 0);
  }

  std::mutex lock;
  std::vector<std::uint64_t> words = std::vector<std::uint64_t>(marked_bits / 64);
};

std::vector<std::uint32_t> shuffled_indices(std::size_t first, int seed) {
  std::vector<std::uint32_t> indices(bits_for_each_thread);
  std::iota(indices.begin(), indices.end(), first);
  std::shuffle(indices.begin(), indices.end(), std::mt19937(seed));
  return indices;
}

template <class Marks>
std::size_t mark_each(Marks& marks, const std::vector<std::uint32_t>& indices) {
  std::size_t won = 0;
  for (const std::uint32_t index : indices) won += marks.mark(index) ? 1 : 0;
  return won;
}

// Every thread visits the same bits.
template <class Marks>
void mark_again(benchmark::State& state, Marks& marks) {
  const auto indices = shuffled_indices(0, state.thread_index());
  mark_each(marks, indices);
  measure_batches(state, bits_for_each_thread, [&] {
    if (mark_each(marks, indices) != 0) state.SkipWithError("a bit was not set");
  });
}

// Each thread has bits of its own, so that every mark wins. Clearing them is under 1% of the time.
template <class Marks>
void mark_fresh(benchmark::State& state, Marks& marks) {
  const std::size_t first = state.thread_index() * bits_for_each_thread;
  const auto indices = shuffled_indices(first, state.thread_index());
  measure_batches(state, bits_for_each_thread, [&] {
    if (mark_each(marks, indices) != indices.size()) state.SkipWithError("a bit was set");
    marks.clear(first, first + bits_for_each_thread);
  });
}

[[maybe_unused]] const bool marking_is_registered = [] {
  add("mark_set/fencepost", mark_again<our_marks>);
  add("mark_set/fetch_or", mark_again<bare_marks>);
  add("mark_set/mutex", mark_again<locked_marks>);
  add("mark_fresh/fencepost", mark_fresh<our_marks>);
  add("mark_fresh/fetch_or", mark_fresh<bare_marks>);
  add("mark_fresh/mutex", mark_fresh<locked_marks>);
  return true;
}();

}  // namespace
}  // namespace bench
