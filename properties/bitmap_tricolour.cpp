// The tricolour bitmap against a list of objects, and its view over memory that cannot all be read.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

#include <fencepost/tricolour_bitmap.hpp>

#include "bitmap_generators.hpp"

namespace {

using fencepost::colour;
using fencepost::heap_region;
using fencepost::mark_search;
using fencepost::tricolour_bitmap;
using namespace fencepost::properties;

constexpr std::uintptr_t coloured_begin = 0x1000;

// The reference has no words and no guard bits.
struct coloured_heap {
  static coloured_heap pick() {
    coloured_heap heap{.size = 1 + pick_index(200, 63)};
    for (std::size_t index = pick_up_to(1); index + 2 <= heap.size;) {
      heap.objects[index] = colour::white;
      index += *rc::gen::element(2, 2, 2, 2, 3, 3, 58);
    }
    return heap;
  }

  std::optional<colour> colour_of(std::size_t index) const {
    const auto found = objects.find(index);
    return found != objects.end() ? std::optional(found->second) : std::nullopt;
  }

  bool bit(std::size_t index) const {
    return colour_of(index).value_or(colour::white) != colour::white ||
           colour_of(index - 1) == colour::grey;
  }

  // Steps away from `start`, by 1 or -1, to the first index that is wanted.
  mark_search search(std::size_t start, int step,
                     const std::function<bool(std::size_t)>& wanted) const {
    for (std::size_t index = start + step; index < size; index += step) {
      if (wanted(index)) return {.index = index};
    }
    return {};
  }

  std::size_t size = 0;
  std::map<std::size_t, colour> objects{};
};

void compare_bit_queries(const coloured_heap& heap, const tricolour_bitmap& marks,
                         std::size_t start) {
  const auto view = marks.view();
  const auto is_set = [&](std::size_t index) { return heap.bit(index); };
  RC_ASSERT(view.is_bit_set(start) == heap.bit(start));
  RC_ASSERT(view.next_set_bit(start) == heap.search(start, 1, is_set));
  RC_ASSERT(view.previous_set_bit(start) == heap.search(start, -1, is_set));
  RC_ASSERT(view.word_index(start) * 63 + view.bit_in_word(start) == start);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): as a debugger would read it.
  RC_ASSERT(view.word(start) == *reinterpret_cast<const std::uint64_t*>(view.word_address(start)));
}

void compare_colour_queries(const coloured_heap& heap, const tricolour_bitmap& marks,
                            std::size_t start, colour wanted) {
  const auto view = marks.view();
  const auto starts = [&](std::uintptr_t address) {
    return heap.objects.contains((address - coloured_begin) / 8);
  };
  const auto matches = [&](std::size_t index) { return heap.colour_of(index) == wanted; };
  RC_ASSERT(view.colour_of(start, starts) == heap.colour_of(start));
  RC_ASSERT(view.colour_at(coloured_begin + 8 * start, starts) == heap.colour_of(start));
  RC_ASSERT(!view.colour_at(coloured_begin + 8 * start + 1, starts));
  RC_ASSERT(view.first_mark(wanted, starts) == heap.search(SIZE_MAX, 1, matches));
  RC_ASSERT(view.next_mark(start, wanted, starts) == heap.search(start, 1, matches));
  RC_ASSERT(view.previous_mark(start, wanted, starts) == heap.search(start, -1, matches));
  if (wanted != colour::black && wanted != colour::grey) return;
  RC_ASSERT(view.first_mark(wanted) == heap.search(SIZE_MAX, 1, matches));
  RC_ASSERT(view.next_mark(start, wanted) == heap.search(start, 1, matches));
  RC_ASSERT(view.previous_mark(start, wanted) == heap.search(start, -1, matches));

  std::vector<std::size_t> expected;
  for (const auto& object : heap.objects) {
    if (object.second == wanted) expected.push_back(object.first);
  }
  std::vector<std::size_t> listed;
  marks.for_each_quiescent(wanted, [&](std::size_t index) { listed.push_back(index); });
  RC_ASSERT(listed == expected);
  RC_ASSERT(marks.count_quiescent(wanted) == expected.size());
}

struct colour_transition : rc::state::Command<coloured_heap, tricolour_bitmap> {
  explicit colour_transition(const coloured_heap& heap) : start(pick_index(heap.size - 1, 63)) {
    const auto near = heap.objects.lower_bound(pick_index(heap.size - 1, 63));
    object = (near != heap.objects.end() ? near : heap.objects.begin())->first;
  }

  void apply(coloured_heap& heap) const override {
    if (heap.objects[object] == change.first) heap.objects[object] = change.second;
  }

  void run(const coloured_heap& before, tricolour_bitmap& marks) const override {
    const bool won = change.first == colour::grey    ? marks.blacken(object)
                     : change.second == colour::grey ? marks.shade(object)
                                                     : marks.mark_black(object);
    RC_ASSERT(won == (before.colour_of(object) == change.first));
    const coloured_heap after = nextState(before);
    RC_ASSERT(marks.colour_of(object) == after.colour_of(object));
    compare_bit_queries(after, marks, start);
    compare_colour_queries(after, marks, start, wanted);
  }

  void show(std::ostream& out) const override {
    out << object << " from colour " << static_cast<int>(change.first) << " to "
        << static_cast<int>(change.second) << ", then searches from " << start << " for "
        << static_cast<int>(wanted);
  }

  std::size_t start;
  std::size_t object = 0;
  std::pair<colour, colour> change = *rc::gen::element(
      std::pair(colour::white, colour::grey), std::pair(colour::white, colour::grey),
      std::pair(colour::grey, colour::black), std::pair(colour::white, colour::black));
  colour wanted = static_cast<colour>(pick_up_to(4));
};

// Another process's bitmap, in which a missing word cannot be read.
auto remote_view(std::size_t size, std::vector<std::optional<std::uint64_t>> words) {
  return fencepost::tricolour_view(
      heap_region::of_indices(size), 0x7000,
      [memory = std::move(words)](std::size_t word) { return memory.at(word); });
}

bool at_even_address(std::uintptr_t address) { return address % 2 == 0; }

}  // namespace

RC_GTEST_PROP(tricolour_bitmap, matches_a_list_of_objects, ()) {
  const coloured_heap heap = coloured_heap::pick();
  RC_PRE(!heap.objects.empty());
  tricolour_bitmap marks(heap_region(coloured_begin, heap.size * 8));
  rc::state::check(heap, marks, rc::state::gen::execOneOfWithArgs<colour_transition>());
  marks.clear_quiescent();
  RC_ASSERT(marks.view().is_bit_set(0) == false && !marks.view().next_set_bit(0).index);
}

TEST(tricolour_view, says_where_a_read_failed) {
  const auto view = remote_view(189, {0b11, std::nullopt, 0b100});
  const mark_search stopped{.unreadable_word = 1};
  EXPECT_EQ(view.colour_of(63), colour::unavailable);
  EXPECT_EQ(view.colour_at(64, at_even_address), colour::unavailable);
  EXPECT_EQ(view.word(63), std::nullopt);
  EXPECT_EQ(view.word_address(63), 0x7008U);
  EXPECT_EQ(view.is_bit_set(63), std::nullopt);
  EXPECT_EQ(view.is_bit_set(126), std::nullopt) << "the guard before it is unknown";
  EXPECT_EQ(view.next_set_bit(1), stopped);
  EXPECT_EQ(view.first_mark(colour::black), stopped);
  EXPECT_EQ(view.previous_mark(128, colour::grey), stopped);
  EXPECT_EQ(view.first_mark(colour::unavailable), mark_search{});
  // Searches that do not need the word are unaffected.
  EXPECT_EQ(view.previous_mark(63, colour::grey).index, 0U);
  EXPECT_EQ(view.next_mark(125, colour::black).index, 128U);
}

TEST(tricolour_view, ignores_bits_beyond_the_region) {
  const auto view = remote_view(10, {UINT64_MAX << 10});
  EXPECT_EQ(view.next_set_bit(0), mark_search{});
  EXPECT_EQ(view.first_mark(colour::grey), mark_search{});
  EXPECT_EQ(view.colour_at(10, at_even_address), std::nullopt);
}

TEST(tricolour_bitmap, object_boundaries_reveal_an_invalid_mark) {
  tricolour_bitmap marks(100);
  marks.set_bit(71);
  marks.shade(72);
  const auto view = marks.view();
  EXPECT_EQ(view.colour_of(70), colour::invalid);
  EXPECT_EQ(view.next_mark(0, colour::invalid, at_even_address).index, 70U);
  EXPECT_EQ(view.previous_mark(99, colour::invalid, at_even_address).index, 70U);
  EXPECT_EQ(view.first_mark(colour::grey, at_even_address).index, 72U);
}

TEST(tricolour_bitmap, marks_by_address) {
  const std::vector<std::uint64_t> memory(4);
  tricolour_bitmap marks(heap_region::at(memory.data(), 32));
  EXPECT_TRUE(marks.shade_at(&memory[2]) && marks.blacken_at(&memory[2]));
  EXPECT_TRUE(marks.mark_black_at(memory.data()));
  EXPECT_EQ(marks.count_quiescent(colour::black), 2U);
  EXPECT_THROW(marks.shade_at(nullptr), std::out_of_range);
}

TEST(tricolour_bitmap, refuses_bad_arguments) {
  EXPECT_THROW(tricolour_bitmap(0), std::invalid_argument);
  tricolour_bitmap marks(64);
  EXPECT_THROW(marks.shade(63), std::out_of_range);
  EXPECT_THROW(marks.blacken(SIZE_MAX), std::out_of_range);
  EXPECT_THROW(marks.mark_black(64), std::out_of_range);
  EXPECT_THROW(marks.set_bit(64), std::out_of_range);
  EXPECT_THROW(marks.colour_of(64), std::out_of_range);
  EXPECT_THROW(marks.view().previous_set_bit(64), std::out_of_range);
  EXPECT_THROW(marks.view().next_mark(0, colour::white), std::invalid_argument);
  EXPECT_THROW(marks.count_quiescent(colour::invalid), std::invalid_argument);
}
