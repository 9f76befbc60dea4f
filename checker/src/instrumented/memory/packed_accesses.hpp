// The accesses to words that the shadow has no room for, in about four bytes for each word.
//
// A loop or a memset leaves the same list of accesses on every word that it covers. So a word holds
// only the number of its list, and equal lists are stored once. Nothing is rounded or dropped.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "instrumented/memory/memory_access.hpp"

namespace fencepost::detail::instrumented {

// It allocates, so change it only inside an ordinary_heap. A word is an address divided by 8.
class packed_accesses {
 public:
  bool is_empty() const { return pages_.empty(); }

  // The word must have no accesses here yet.
  void put(std::uintptr_t word, std::span<const memory_access> newest_first);
  // Removes the word's accesses, and appends them to the vector.
  void take(std::uintptr_t word, std::vector<memory_access>& newest_first);
  void clear();

  // The word's newest access that is wanted, or null.
  template <class Predicate>
  const memory_access* find(std::uintptr_t word, Predicate wanted) {
    const page* const holder = page_holding(word);
    if (holder == nullptr) return nullptr;
    for (list rest = (*holder)[word % words_in_page]; rest != 0; rest = cell_of(rest).older) {
      if (wanted(cell_of(rest).access)) return &cell_of(rest).access;
    }
    return nullptr;
  }

 private:
  static constexpr std::size_t words_in_page = 64;
  static constexpr int recent_bits = 14;

  using list = std::uint32_t;  // the number of its first cell, from 1; or 0 if it is empty
  using page = std::array<list, words_in_page>;

  struct cell {
    memory_access access;
    list older;
    std::uint32_t owners;  // words and newer cells; 0 if the cell is free
  };

  cell& cell_of(list nonempty) { return cells_[nonempty - 1]; }
  page* page_holding(std::uintptr_t word);
  list prepend(const memory_access& access, list older);
  void release(list owned);

  std::unordered_map<std::uintptr_t, page> pages_;
  std::deque<cell> cells_;
  list free_cells_ = 0;
  // By a hash of their contents. A list that has dropped out of this is stored a second time.
  std::vector<list> recent_;
};

}  // namespace fencepost::detail::instrumented
