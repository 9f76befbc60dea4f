// The one-bit and paired bitmaps against plain arrays, the word kernels against the scalar ones,
// and address mapping.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

#include <fencepost/mark_bitmap.hpp>
#include <fencepost/paired_bitmap.hpp>

#include "bitmap_generators.hpp"

namespace {

using fencepost::heap_region;
using fencepost::mark_bitmap;
using fencepost::mark_strength;
using fencepost::paired_bitmap;
using fencepost::strong_mark;
using namespace fencepost::properties;

// One character for each index: '.' unmarked, 'w' weak, 'x' marked or strong.
using plain_marks = std::string;

// Every command is one of a few operations on an index or a range, followed by every query.
template <class Bitmap, std::size_t PerWord, std::size_t Operations>
struct bitmap_command : rc::state::Command<plain_marks, Bitmap> {
  explicit bitmap_command(const plain_marks& plain)
      : index(pick_index(plain.size() - 1, PerWord)),
        changed(pick_range(plain.size(), PerWord)),
        queried(pick_range(plain.size(), PerWord)) {}

  void show(std::ostream& out) const override {
    out << "operation " << operation << " on " << index << " or " << rc::toString(changed)
        << ", then queries on " << rc::toString(queried);
  }

  void fill(plain_marks& plain, char mark) const {
    const std::size_t length = changed.second - changed.first;
    plain.replace(changed.first, length, length, mark);
  }

  std::size_t first_queried(const plain_marks& plain, const char* marks) const {
    return std::min(plain.find_first_of(marks, queried.first), queried.second);
  }

  std::size_t operation = pick_up_to(Operations - 1);
  std::size_t index;
  std::pair<std::size_t, std::size_t> changed;
  std::pair<std::size_t, std::size_t> queried;
};

std::size_t occurrences(std::string_view plain, char mark) {
  return std::count(plain.begin(), plain.end(), mark);
}

struct one_bit_command : bitmap_command<mark_bitmap, 64, 6> {
  enum : std::uint8_t { mark, publish, unmark, mark_range, unmark_range, clear };
  using bitmap_command::bitmap_command;

  void apply(plain_marks& plain) const override {
    if (operation <= unmark) {
      plain[index] = operation == unmark ? '.' : 'x';
    } else {
      fill(plain, operation == mark_range ? 'x' : '.');
    }
  }

  void run(const plain_marks& before, mark_bitmap& marks) const override {
    if (operation == mark) RC_ASSERT(marks.mark(index) == (before[index] == '.'));
    if (operation == publish) RC_ASSERT(marks.publish(index) == (before[index] == '.'));
    if (operation == unmark) RC_ASSERT(marks.unmark(index) == (before[index] == 'x'));
    if (operation == mark_range) marks.mark_range(changed.first, changed.second);
    if (operation == unmark_range) marks.unmark_range(changed.first, changed.second);
    if (operation == clear) marks.clear_quiescent(changed.first, changed.second);
    const plain_marks after = nextState(before);
    plain_marks listed(after.size(), '.');
    marks.for_each_quiescent([&](std::size_t each) { listed.at(each) = 'x'; });
    RC_ASSERT(listed == after);
    RC_ASSERT(marks.is_marked(index) == (after[index] == 'x'));
    RC_ASSERT(marks.is_published(index) == (after[index] == 'x'));
    compare_searches(after, marks);
  }

  void compare_searches(const plain_marks& plain, const mark_bitmap& marks) const {
    const std::size_t first = queried.first;
    const std::size_t end = queried.second;
    const plain_marks part = plain.substr(first, end - first);
    const std::size_t last = part.rfind('x') == plain_marks::npos ? end : first + part.rfind('x');
    RC_ASSERT(marks.find_marked(first, end) == first_queried(plain, "x"));
    RC_ASSERT(marks.find_marked_quiescent(first, end) == first_queried(plain, "x"));
    RC_ASSERT(marks.find_unmarked(first, end) == first_queried(plain, "."));
    RC_ASSERT(marks.find_unmarked_quiescent(first, end) == first_queried(plain, "."));
    RC_ASSERT(marks.find_last_marked(first, end) == last);
    RC_ASSERT(marks.find_last_marked_quiescent(first, end) == last);
    RC_ASSERT(marks.count_quiescent(first, end) == occurrences(part, 'x'));
  }
};

struct paired_command : bitmap_command<paired_bitmap, 32, 12> {
  using bitmap_command::bitmap_command;

  bool clears() const { return operation == 0; }
  bool is_strong() const { return operation % 2 == 0; }

  void apply(plain_marks& plain) const override {
    if (clears()) return fill(plain, '.');
    if (plain[index] != 'x') plain[index] = is_strong() ? 'x' : 'w';
  }

  void run(const plain_marks& before, paired_bitmap& marks) const override {
    if (clears()) {
      marks.clear_quiescent(changed.first, changed.second);
    } else if (is_strong()) {
      const strong_mark result = marks.mark_strong(index);
      RC_ASSERT((result == strong_mark::first) == (before[index] == '.'));
      RC_ASSERT((result == strong_mark::upgraded) == (before[index] == 'w'));
    } else {
      RC_ASSERT(marks.mark_weak(index) == (before[index] == '.'));
    }
    const plain_marks after = nextState(before);
    plain_marks listed;
    for (std::size_t each = 0; each < marks.size(); ++each) {
      listed += ".w?x"[static_cast<int>(marks.strength(each))];
    }
    RC_ASSERT(listed == after);
    const std::size_t live = first_queried(after, "wx");
    RC_ASSERT(marks.find_live(queried.first, queried.second) == live);
    RC_ASSERT(marks.find_live_quiescent(queried.first, queried.second) == live);
    RC_ASSERT(marks.count_strong_quiescent() == occurrences(after, 'x'));
    RC_ASSERT(marks.count_live_quiescent() == after.size() - occurrences(after, '.'));
  }
};

template <class Command, class Bitmap>
void compare_with_array(std::size_t per_word) {
  const plain_marks plain(pick_size(per_word), '.');
  Bitmap marks(plain.size());
  rc::state::check(plain, marks, rc::state::gen::execOneOfWithArgs<Command>());
}

}  // namespace

RC_GTEST_PROP(mark_bitmap, matches_an_array, ()) {
  compare_with_array<one_bit_command, mark_bitmap>(64);
}

RC_GTEST_PROP(paired_bitmap, matches_an_array, ()) {
  compare_with_array<paired_command, paired_bitmap>(32);
}

RC_GTEST_PROP(word_kernels, match_the_scalar_ones, (std::uint64_t mask)) {
  const auto& fast = fencepost::detail::fastest_kernels();
  const auto& scalar = fencepost::detail::scalar::kernels;
  const auto background = *rc::gen::element<std::uint64_t>(0, UINT64_MAX, mask);
  std::vector<std::uint64_t> storage(*rc::gen::element(12, 40, 100), background);
  for (std::size_t odd = pick_up_to(4); odd > 0; --odd) {
    storage[pick_up_to(storage.size() - 1)] ^= std::uint64_t{1} << pick_up_to(63);
  }
  // Every length, from a start of any alignment.
  const std::size_t first = pick_up_to(3);
  for (std::size_t length = 0; first + length <= storage.size(); ++length) {
    const auto words = std::span(storage).subspan(first, length);
    RC_ASSERT(fast.count(words, mask) == scalar.count(words, mask));
    RC_ASSERT(fast.count(words, UINT64_MAX) == scalar.count(words, UINT64_MAX));
    RC_ASSERT(fast.leading(words, background) == scalar.leading(words, background));
    RC_ASSERT(fast.trailing(words, background) == scalar.trailing(words, background));
    std::vector<std::uint64_t> cleared = storage;
    std::vector<std::uint64_t> expected = storage;
    fast.clear(std::span(cleared).subspan(first, length));
    scalar.clear(std::span(expected).subspan(first, length));
    RC_ASSERT(std::equal(cleared.begin(), cleared.end(), expected.begin()));
  }
}

// Otherwise the property above would compare the scalar kernels with themselves.
TEST(word_kernels, are_the_vector_ones_of_this_processor) {
#if defined(__x86_64__)
  const char* wanted = __builtin_cpu_supports("avx2") ? "avx2" : "scalar";
#elif defined(__aarch64__)
  const char* wanted = "neon";
#else
  const char* wanted = "scalar";
#endif
  EXPECT_STREQ(fencepost::detail::fastest_kernels().name, wanted);
}

RC_GTEST_PROP(heap_region, maps_addresses_both_ways, ()) {
  const std::size_t granule = std::size_t{1} << pick_up_to(12);
  const std::size_t size = 1 + pick_up_to(200);
  const std::uintptr_t highest = UINTPTR_MAX / granule - size;
  const std::uintptr_t begin = *rc::gen::element<std::uintptr_t>(0, 77, highest) * granule;
  const heap_region region(begin, size * granule, granule);
  const std::size_t index = pick_up_to(size - 1);
  RC_ASSERT(region.address_of(index) == begin + index * granule);
  RC_ASSERT(region.index_of(region.address_of(index) + pick_up_to(granule - 1)) == index);
  RC_ASSERT(region.end() == begin + size * granule && region.covers(region.end() - 1));
  RC_ASSERT(!region.index_of(region.end()) && !region.index_of(begin - 1));
}

TEST(heap_region, refuses_bad_shapes) {
  EXPECT_THROW(heap_region(0, 0), std::invalid_argument);
  EXPECT_THROW(heap_region(0, 64, 0), std::invalid_argument);
  EXPECT_THROW(heap_region(0, 48, 24), std::invalid_argument);
  EXPECT_THROW(heap_region(4, 64), std::invalid_argument);
  EXPECT_THROW(heap_region(0, 60), std::invalid_argument);
  EXPECT_THROW(heap_region(UINTPTR_MAX - 63, 64), std::invalid_argument);
}

TEST(mark_bitmap, marks_by_address) {
  const std::array<std::uint64_t, 6> memory{};
  mark_bitmap marks(heap_region::at(&memory[1], 32));
  EXPECT_TRUE(marks.mark_at(&memory[4]));
  EXPECT_TRUE(marks.is_marked(3) && marks.is_marked_at(&memory[4]));
  EXPECT_THROW(marks.mark_at(memory.data()), std::out_of_range);
  EXPECT_THROW(marks.mark_at(&memory[5]), std::out_of_range);

  paired_bitmap pairs(marks.region());
  EXPECT_TRUE(pairs.mark_weak_at(&memory[2]));
  EXPECT_EQ(pairs.mark_strong_at(&memory[2]), strong_mark::upgraded);
  EXPECT_EQ(pairs.strength_at(&memory[2]), mark_strength::strong);
  EXPECT_THROW(pairs.mark_weak_at(nullptr), std::out_of_range);
}

TEST(mark_bitmap, refuses_what_lies_outside) {
  EXPECT_THROW(mark_bitmap(0), std::invalid_argument);
  EXPECT_THROW(mark_bitmap(SIZE_MAX), std::bad_alloc);
  mark_bitmap marks(70);
  EXPECT_THROW(marks.mark(70), std::out_of_range);
  EXPECT_THROW(marks.publish(70), std::out_of_range);
  EXPECT_THROW(marks.is_published(70), std::out_of_range);
  EXPECT_THROW(marks.unmark(SIZE_MAX), std::out_of_range);
  EXPECT_THROW(marks.mark_range(0, 71), std::out_of_range);
  EXPECT_THROW(marks.find_marked(5, 4), std::out_of_range);
  EXPECT_THROW(marks.clear_quiescent(71, 71), std::out_of_range);
  EXPECT_EQ(marks.count_quiescent(), 0U);

  paired_bitmap pairs(33);
  EXPECT_THROW(pairs.mark_strong(33), std::out_of_range);
  EXPECT_THROW(pairs.find_live(0, 34), std::out_of_range);
}
