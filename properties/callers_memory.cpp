// Bitmaps and tables over the caller's memory, and the pages that making one touches.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <stdexcept>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fencepost/forwarding_table.hpp>
#include <fencepost/live_map.hpp>
#include <fencepost/mark_bitmap.hpp>
#include <fencepost/paired_bitmap.hpp>
#include <fencepost/tricolour_bitmap.hpp>

namespace {

using fencepost::forwarding_table;
using fencepost::heap_region;
using fencepost::live_map;
using fencepost::mark_bitmap;
using fencepost::paired_bitmap;
using fencepost::tricolour_bitmap;
using fencepost::zeroed_memory;

heap_region large_heap() { return {std::uintptr_t{1} << 40, std::size_t{64} << 30}; }

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

// A page that has only been read counts too.
std::size_t touched_pages(const void* address, std::size_t bytes) {
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(address) % page_bytes();
  char* first = const_cast<char*>(static_cast<const char*>(address)) - into_page;
  std::vector<unsigned char> pages((into_page + bytes + page_bytes() - 1) / page_bytes());
  EXPECT_EQ(mincore(first, into_page + bytes, pages.data()), 0);
  return std::ranges::count_if(pages, [](unsigned char state) { return (state & 1) != 0; });
}

class fresh_mapping {
 public:
  explicit fresh_mapping(std::size_t bytes)
      : memory_{mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                bytes} {
    if (memory_.address == MAP_FAILED) throw std::bad_alloc();
    madvise(memory_.address, bytes, MADV_NOHUGEPAGE);
  }
  fresh_mapping(const fresh_mapping&) = delete;
  fresh_mapping& operator=(const fresh_mapping&) = delete;
  ~fresh_mapping() { munmap(memory_.address, memory_.bytes); }

  zeroed_memory memory() const { return memory_; }
  std::size_t touched() const { return touched_pages(memory_.address, memory_.bytes); }

 private:
  zeroed_memory memory_;
};

// `change` sets one mark or entry, and says whether it won.
template <class Table, class Extent, class Change>
void expect_only_used_pages_touched(const Extent& extent, std::size_t most_pages, Change change) {
  const fresh_mapping mapping(Table::bytes_for(extent));
  { const Table unused(extent, mapping.memory()); }
  Table table(extent, mapping.memory());
  EXPECT_EQ(mapping.touched(), 0U);
  EXPECT_TRUE(change(table));
  EXPECT_FALSE(change(table));
  EXPECT_GE(mapping.touched(), 1U);
  EXPECT_LE(mapping.touched(), most_pages);
}

// `fill` changes the last word that the table has.
template <class Table, class Extent, class Fill>
void assert_exact_fit(const Extent& extent, Fill fill) {
  const std::size_t bytes = Table::bytes_for(extent);
  std::vector<std::uint64_t> words(bytes / 8 + 1);
  RC_ASSERT_THROWS_AS(Table(extent, {words.data(), bytes - 1}), std::invalid_argument);
  Table table(extent, {words.data(), bytes});
  fill(table);
  RC_ASSERT(words[bytes / 8 - 1] != 0U && words.back() == 0U);
}

}  // namespace

TEST(callers_memory, a_table_touches_only_the_pages_that_it_uses) {
  const heap_region heap = large_heap();
  const std::size_t far = heap.size() - 2;
  EXPECT_EQ(mark_bitmap::bytes_for(heap), std::size_t{1} << 30);
  expect_only_used_pages_touched<mark_bitmap>(heap, 1, [&](auto& bits) { return bits.mark(far); });
  expect_only_used_pages_touched<paired_bitmap>(heap, 1,
                                                [&](auto& bits) { return bits.mark_weak(far); });
  expect_only_used_pages_touched<tricolour_bitmap>(heap, 1,
                                                   [&](auto& bits) { return bits.shade(far); });
  constexpr std::size_t places = 1 << 24;
  expect_only_used_pages_touched<live_map>(
      places, live_map::bytes_for(places) / live_map::max_segments / page_bytes(),
      [](auto& map) { return map.mark_weak(1, 0); });
  std::uint64_t offset = 0;
  expect_only_used_pages_touched<forwarding_table>(forwarding_table::max_index, 1,
                                                   [&](auto& table) {
                                                     ++offset;
                                                     return table.insert(7, offset) == offset;
                                                   });
}

TEST(callers_memory, a_bitmap_works_where_its_reservation_is_committed) {
  const fresh_mapping mapping(mark_bitmap::bytes_for(large_heap()));
  const zeroed_memory memory = mapping.memory();
  ASSERT_EQ(mprotect(memory.address, memory.bytes, PROT_NONE), 0);
  mark_bitmap marks(large_heap(), memory);
  char* second_page = static_cast<char*>(memory.address) + page_bytes();
  ASSERT_EQ(mprotect(second_page, page_bytes(), PROT_READ | PROT_WRITE), 0);
  const std::size_t first = 8 * page_bytes();
  marks.mark_range(first, 2 * first);
  EXPECT_EQ(marks.count_quiescent(first, 2 * first), first);
  marks.clear_quiescent(first, 2 * first);
  EXPECT_EQ(marks.find_marked(first, 2 * first), 2 * first);
}

TEST(callers_memory, a_large_bitmap_that_owns_its_words_leaves_them_untouched) {
  const mark_bitmap marks(large_heap());
  const std::size_t bytes = mark_bitmap::bytes_for(large_heap());
  // The allocator writes its own header, which may bring in one huge page.
  EXPECT_LT(touched_pages(marks.words_address(), bytes) * page_bytes(), bytes / 100);
}

RC_GTEST_PROP(callers_memory, bytes_for_is_exactly_enough, ()) {
  const std::size_t size = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 300));
  const heap_region region = heap_region::of_indices(size);
  assert_exact_fit<mark_bitmap>(region, [&](auto& bits) { bits.mark(size - 1); });
  assert_exact_fit<paired_bitmap>(region, [&](auto& bits) { bits.mark_strong(size - 1); });
  assert_exact_fit<tricolour_bitmap>(region, [&](auto& bits) { bits.set_bit(size - 1); });
  assert_exact_fit<live_map>(size, [&](auto& map) { map.mark_strong(1, size - 1); });
  assert_exact_fit<forwarding_table>(size, [](auto& table) {
    for (std::size_t index = 0; index < table.capacity(); ++index) table.insert(index, index);
  });
}

TEST(callers_memory, a_moved_bitmap_keeps_its_words) {
  std::uint64_t word = 0;
  mark_bitmap marks(64);
  marks = mark_bitmap(heap_region::of_indices(64), {&word, sizeof word});
  mark_bitmap moved(std::move(marks));
  moved.mark(3);
  moved = mark_bitmap(128);
  EXPECT_EQ(word, 8U);
  EXPECT_TRUE(moved.mark(127));
}

TEST(callers_memory, refuses_memory_that_cannot_serve) {
  const heap_region region = heap_region::of_indices(64);
  alignas(8) char bytes[16]{};
  EXPECT_THROW(mark_bitmap(region, {nullptr, 8}), std::invalid_argument);
  EXPECT_THROW(mark_bitmap(region, {bytes + 4, 12}), std::invalid_argument);
  EXPECT_THROW(mark_bitmap{SIZE_MAX}, std::bad_alloc);
}
