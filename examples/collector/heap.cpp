#include "heap.hpp"

#include <algorithm>

#include "check.hpp"

namespace collector {

paged_heap::paged_heap(std::size_t pages)
    : starts_(fencepost::heap_region(0, pages * page_bytes, word_bytes)), pages_(pages) {
  for (std::size_t number = pages; number-- > 0;) {
    pages_[number].start = number * page_bytes;
    make_free(pages_[number]);
  }
}

page& paged_heap::page_of(std::uint64_t offset) {
  check(offset < bytes(), "a pointer leads outside the heap", offset);
  return pages_[offset / page_bytes];
}

object paged_heap::object_at(std::uint64_t offset) {
  page& home = page_of(offset);
  check(starts_.is_marked(offset / word_bytes), "a pointer leads to no object", offset);
  const object found(&(*home.words)[home.index_of(offset)], offset);
  check(offset + found.id().bytes() <= home.start + page_bytes && found.payload_is_intact(),
        "an object is damaged", offset);
  return found;
}

page* paged_heap::take_page(std::uint64_t cycle, std::size_t spared) {
  // Claiming from the count first means that the pop cannot come back empty.
  std::size_t count = free_pages();
  do {
    if (count <= spared) return nullptr;
  } while (!free_count_.compare_exchange_weak(count, count - 1, std::memory_order_acquire));
  page* fresh = free_.pop();
  if (!fresh->words) fresh->words.emplace(page_words);
  fresh->born.store(cycle, std::memory_order_relaxed);
  return fresh;
}

void paged_heap::recycle(page& unused) {
  erase(unused.start, page_bytes);
  unused.born.store(page::unborn, std::memory_order_relaxed);
  // No pop that once saw this page on top may be running when the page comes back.
  epochs_.retire(&unused, [this](page* retired) { make_free(*retired); });
}

void paged_heap::uncommit_free_pages() {
  for (page* each = free_.top(); each != nullptr; each = each->next()) each->words.reset();
}

word* paged_heap::place(std::uint64_t offset) {
  page& home = page_of(offset);
  starts_.mark(offset / word_bytes);
  return &(*home.words)[home.index_of(offset)];
}

void paged_heap::erase(std::uint64_t offset, std::size_t bytes) {
  starts_.unmark_range(offset / word_bytes, (offset + bytes) / word_bytes);
  page& home = page_of(offset);
  home.words->write_plain(
      home.index_of(offset), bytes / word_bytes,
      [](std::span<std::uint64_t> words) { std::fill(words.begin(), words.end(), 0); });
}

void paged_heap::make_free(page& unused) {
  free_.push(&unused);
  free_count_.fetch_add(1, std::memory_order_release);
}

}  // namespace collector
