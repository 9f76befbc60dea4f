// The card table against a plain array, its addresses, and the memory that it touches.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fencepost/card_table.hpp>

namespace {

using fencepost::card_table;
using fencepost::heap_region;

std::size_t pick_card_below(std::size_t bound) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, bound));
}

std::pair<std::size_t, std::size_t> pick_cards(std::size_t size) {
  const std::size_t one = pick_card_below(size + 1);
  const std::size_t other = pick_card_below(size + 1);
  return {std::min(one, other), std::max(one, other)};
}

// The table lies at any alignment, between bytes that it must leave alone.
RC_GTEST_PROP(cards, agree_with_an_array, ()) {
  const std::size_t size = 1 + pick_card_below(70);
  const std::size_t offset = 1 + pick_card_below(8);
  std::vector<std::byte> memory(offset + size + 8, std::byte{0xff});
  std::fill_n(memory.begin() + offset, size, std::byte{0});
  card_table cards(heap_region(0, size * 512), {&memory[offset], memory.size() - offset});
  RC_ASSERT(cards.size() == size);
  std::vector<bool> plain(size);
  for (std::size_t steps = pick_card_below(40); steps != 0; --steps) {
    const std::size_t card = pick_card_below(size);
    const std::size_t operation = pick_card_below(6);
    if (operation == 0) {
      const auto [first, end] = pick_cards(size);
      cards.clear_quiescent(first, end);
      std::fill(plain.begin() + first, plain.begin() + end, false);
    } else {
      const bool dirties = operation != 1;
      const bool changes = plain[card] != dirties;
      RC_ASSERT((dirties ? cards.dirty(card) : cards.clean(card)) == changes);
      plain[card] = dirties;
    }
    std::vector<bool> read(size);
    for (std::size_t each = 0; each < size; ++each) read[each] = cards.is_dirty(each);
    RC_ASSERT(read == plain);

    const auto [first, end] = pick_cards(size);
    std::vector<std::size_t> expected;
    for (std::size_t each = first; each < end; ++each) {
      if (plain[each]) expected.push_back(each);
    }
    std::vector<std::size_t> listed;
    cards.for_each_dirty_quiescent(first, end, [&](std::size_t each) { listed.push_back(each); });
    RC_ASSERT(listed == expected);
    RC_ASSERT(cards.find_dirty_quiescent(first, end) == (expected.empty() ? end : expected[0]));
  }
  cards.clear_quiescent();
  RC_ASSERT(cards.find_dirty_quiescent(0, size) == size);
  RC_ASSERT(std::ranges::count(memory, std::byte{0xff}) == std::ptrdiff_t(offset + 8));
}

RC_GTEST_PROP(cards, tile_a_heap_of_any_alignment, ()) {
  const std::uintptr_t begin = 1 + pick_card_below(5000);
  const std::size_t bytes = 1 + pick_card_below(5000);
  const std::size_t card_bytes = std::size_t{1} << pick_card_below(12);
  const heap_region heap(begin, bytes, 1);
  const card_table cards(heap, card_bytes);
  RC_ASSERT(cards.size() == card_table::bytes_for(heap, card_bytes));
  RC_ASSERT(cards.card_bytes() == card_bytes);
  const auto card_at = [&](std::uintptr_t at) {
    return cards.card_at(reinterpret_cast<void*>(at));
  };
  const std::size_t card = pick_card_below(cards.size());
  RC_ASSERT(cards.begin_of(card) == begin + card * card_bytes);
  RC_ASSERT(cards.end_of(card) == std::min(begin + (card + 1) * card_bytes, begin + bytes));
  RC_ASSERT(card_at(cards.begin_of(card)) == card);
  RC_ASSERT(card_at(cards.end_of(card) - 1) == card);
  RC_ASSERT(card_at(begin + bytes - 1) == cards.size() - 1);
  RC_ASSERT_THROWS_AS(card_at(begin - 1), std::out_of_range);
  RC_ASSERT_THROWS_AS(card_at(begin + bytes), std::out_of_range);
}

TEST(cards, a_store_names_the_card_to_log_once) {
  std::array<fencepost::atomic<std::uint64_t>, 128> fields;
  card_table cards(heap_region::at(&fields, sizeof fields));
  EXPECT_EQ(cards.store(fields[64], 1), 1U);
  EXPECT_EQ(cards.store(fields[127], 2), std::nullopt);
  EXPECT_EQ(cards.store(fields[63], 3), 0U);
  EXPECT_EQ(card_table::load(fields[127]), 2U);
}

TEST(cards, refuse_bad_input) {
  const heap_region heap(4096, 1024);
  std::array<std::byte, 1> small{};
  EXPECT_THROW(card_table(heap, 0), std::invalid_argument);
  EXPECT_THROW(card_table(heap, 500), std::invalid_argument);
  EXPECT_THROW(card_table(heap, {small.data(), 1}), std::invalid_argument);
  EXPECT_THROW(card_table(heap, {nullptr, 2}), std::invalid_argument);
  card_table cards(heap);
  EXPECT_THROW(cards.dirty(2), std::out_of_range);
  EXPECT_THROW((void)cards.clean(2), std::out_of_range);
  EXPECT_THROW(cards.is_dirty(2), std::out_of_range);
  EXPECT_THROW(cards.end_of(2), std::out_of_range);
  EXPECT_THROW(cards.clear_quiescent(0, 3), std::out_of_range);
  EXPECT_THROW(cards.find_dirty_quiescent(2, 1), std::out_of_range);
  fencepost::atomic<int> outside{0};
  EXPECT_THROW(cards.store(outside, 1), std::out_of_range);
  EXPECT_EQ(outside.load(), 0);
}

TEST(cards, keep_their_state_when_moved) {
  std::optional<card_table> made = card_table::try_create(heap_region(0, 4096));
  ASSERT_TRUE(made);
  made->dirty(7);
  card_table cards(heap_region(0, 512));
  cards = std::move(*made);
  made.reset();
  EXPECT_EQ(cards.find_dirty_quiescent(0, 8), 7U);
}

TEST(cards, report_that_memory_ran_out) {
  const heap_region vast(0, std::size_t{1} << 62);
  EXPECT_FALSE(card_table::try_create(vast, 1));
  EXPECT_THROW(card_table(vast, 1), std::bad_alloc);
}

// Any access to a page that forbids it would end the test.
TEST(cards, touch_only_the_pages_that_they_must) {
  const heap_region heap(0, std::size_t{64} << 30);
  const std::size_t bytes = card_table::bytes_for(heap);
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* mapping = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(mapping, MAP_FAILED);
  {
    card_table cards(heap, {mapping, bytes});
    ASSERT_EQ(mprotect(mapping, 4 * page, PROT_READ), 0);
    ASSERT_EQ(mprotect(mapping, page, PROT_READ | PROT_WRITE), 0);
    EXPECT_TRUE(cards.dirty(page - 1));
    cards.clear_quiescent(0, 4 * page - 3);
    EXPECT_EQ(cards.find_dirty_quiescent(0, 4 * page), 4 * page);
  }
  munmap(mapping, bytes);
}

}  // namespace
