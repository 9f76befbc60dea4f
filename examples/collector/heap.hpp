// The heap: equal pages, a lock-free list of the free ones, and allocation within a page.
//
// A place in the heap is an offset in bytes, which is what a coloured pointer carries.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <fencepost/epoch.hpp>
#include <fencepost/forwarding_table.hpp>
#include <fencepost/intrusive_stack.hpp>
#include <fencepost/live_map.hpp>
#include <fencepost/mark_bitmap.hpp>

#include "object.hpp"

namespace collector {

inline constexpr std::size_t page_bytes = std::size_t{32} << 10;
inline constexpr std::size_t page_words = page_bytes / word_bytes;

struct page : fencepost::stack_node<page> {
  static constexpr std::uint64_t unborn = std::numeric_limits<std::uint64_t>::max();

  // Only such a page is marked and collected. Everything in a younger one counts as live.
  bool is_older_than(std::uint64_t cycle) const {
    return born.load(std::memory_order_relaxed) < cycle;
  }

  std::size_t index_of(std::uint64_t offset) const { return (offset - start) / word_bytes; }
  std::uint64_t offset_of(std::size_t index) const { return start + index * word_bytes; }

  std::uint64_t start = 0;
  std::atomic<std::uint64_t> born{unborn};       // the cycle in which it was taken
  std::optional<fencepost::atomic_words> words;  // absent while it is free and uncommitted
  fencepost::live_map live{page_words};
  // Where its objects went. The table outlasts the page's reuse: stale pointers need it until the
  // next marking has healed them all, and their colour tells them from pointers to new tenants.
  std::unique_ptr<fencepost::forwarding_table> forwarding;
};

class paged_heap {
 public:
  explicit paged_heap(std::size_t pages);

  std::size_t bytes() const { return pages_.size() * page_bytes; }
  std::span<page> pages() { return pages_; }
  std::size_t free_pages() const { return free_count_.load(std::memory_order_relaxed); }
  fencepost::epoch_domain& epochs() { return epochs_; }
  const fencepost::mark_bitmap& object_starts() const { return starts_; }

  // These two fail the heap check if there is no such page or object.
  page& page_of(std::uint64_t offset);
  object object_at(std::uint64_t offset);

  // Returns null rather than leave fewer than `spared` pages free. The caller must be online.
  page* take_page(std::uint64_t cycle, std::size_t spared);
  // It does not wait. The page is free after a grace period, once the domain collects.
  void recycle(page& unused);

  // In a pause: gives the free pages' memory back. That also lets ThreadSanitizer drop the clock
  // that it keeps for every word that has ever been a slot.
  void uncommit_free_pages();

  // For the thread that allocates in the page.
  word* place(std::uint64_t offset);
  void erase(std::uint64_t offset, std::size_t bytes);

 private:
  void make_free(page& unused);

  fencepost::mark_bitmap starts_;
  std::vector<page> pages_;
  fencepost::intrusive_stack<page> free_;
  std::atomic<std::size_t> free_count_{0};  // never more than the stack holds
  fencepost::epoch_domain epochs_;          // for the whole runtime; it protects the stack from ABA
};

// One thread's current page, which it fills from the bottom up.
class page_cursor {
 public:
  // A page from an earlier cycle has no room: a new object there would be neither marked nor young.
  bool has_room(std::uint64_t cycle, std::size_t bytes) const {
    return cycle == cycle_ && bytes <= end_ - next_;
  }

  void start(const page& fresh, std::uint64_t cycle) {
    next_ = fresh.start;
    end_ = fresh.start + page_bytes;
    cycle_ = cycle;
  }

  std::uint64_t take(std::size_t bytes) { return (next_ += bytes) - bytes; }
  void give_back(std::size_t bytes) { next_ -= bytes; }

 private:
  std::uint64_t next_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t cycle_ = 0;
};

}  // namespace collector
