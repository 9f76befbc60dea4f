// Counts, and finds each mark of, a sparse map of 128 KiB. An operation is a pass over all of it.
#include <cstddef>
#include <random>

#include <boost/dynamic_bitset.hpp>

#include <fencepost/mark_bitmap.hpp>

#include "harness.hpp"

namespace bench {
namespace {

struct sparse_maps {
  static constexpr std::size_t bits = 1 << 20;
  static constexpr std::size_t marks = bits / 4096;

  sparse_maps() {
    std::mt19937 random(1);
    while (theirs.count() < marks) {
      const std::size_t index = random() % bits;
      ours.mark(index);
      theirs.set(index);
    }
  }

  fencepost::mark_bitmap ours{bits};
  boost::dynamic_bitset<> theirs{bits};
};

template <std::size_t (*Count)(const sparse_maps&)>
void scan(benchmark::State& state, sparse_maps& maps) {
  measure_batches(state, 1, [&] {
    if (Count(maps) != sparse_maps::marks) state.SkipWithError("the count is wrong");
    benchmark::ClobberMemory();
  });
}

std::size_t count_ours(const sparse_maps& maps) { return maps.ours.count_quiescent(); }
std::size_t count_theirs(const sparse_maps& maps) { return maps.theirs.count(); }

#if defined(__x86_64__)
// What Boost does in a program that is built for processors with the instruction.
[[gnu::target("popcnt"), gnu::flatten]] std::size_t count_theirs_by_popcnt(
    const sparse_maps& maps) {
  return maps.theirs.count();
}
#endif

std::size_t find_ours(const sparse_maps& maps) {
  constexpr std::size_t end = sparse_maps::bits;
  std::size_t found = 0;
  for (std::size_t at = maps.ours.find_marked_quiescent(0, end); at != end;
       at = maps.ours.find_marked_quiescent(at + 1, end)) {
    ++found;
  }
  return found;
}

std::size_t find_theirs(const sparse_maps& maps) {
  std::size_t found = 0;
  for (std::size_t at = maps.theirs.find_first(); at != boost::dynamic_bitset<>::npos;
       at = maps.theirs.find_next(at)) {
    ++found;
  }
  return found;
}

[[maybe_unused]] const bool scanning_is_registered = [] {
  add("count/fencepost", scan<count_ours>);
  add("count/dynamic_bitset", scan<count_theirs>);
#if defined(__x86_64__)
  add("count/dynamic_bitset_popcnt", scan<count_theirs_by_popcnt>);
#endif
  add("find/fencepost", scan<find_ours>);
  add("find/dynamic_bitset", scan<find_theirs>);
  return true;
}();

}  // namespace
}  // namespace bench
