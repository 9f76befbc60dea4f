#include "instrumented/memory/packed_accesses.hpp"

#include <utility>

#include "support/hash.hpp"

namespace fencepost::detail::instrumented {

void packed_accesses::put(std::uintptr_t word, std::span<const memory_access> newest_first) {
  if (recent_.empty()) recent_.resize(std::size_t{1} << recent_bits);
  list whole = 0;
  for (std::size_t left = newest_first.size(); left != 0; --left) {
    whole = prepend(newest_first[left - 1], whole);
  }
  pages_[word / words_in_page][word % words_in_page] = whole;
}

void packed_accesses::take(std::uintptr_t word, std::vector<memory_access>& newest_first) {
  page* const holder = page_holding(word);
  if (holder == nullptr) return;
  const list whole = std::exchange((*holder)[word % words_in_page], 0);
  for (list rest = whole; rest != 0; rest = cell_of(rest).older) {
    newest_first.push_back(cell_of(rest).access);
  }
  release(whole);
}

void packed_accesses::clear() { *this = {}; }

packed_accesses::page* packed_accesses::page_holding(std::uintptr_t word) {
  const auto found = pages_.find(word / words_in_page);
  return found != pages_.end() ? &found->second : nullptr;
}

// The caller gives up its share of `older`, and gains one of the result.
packed_accesses::list packed_accesses::prepend(const memory_access& access, list older) {
  const std::uint64_t small_parts = std::uint64_t{access.index} << 24 |
                                    std::uint64_t{access.thread} << 16 |
                                    std::uint64_t{access.kind} << 8 | access.bytes;
  const std::uint64_t hash = scrambled(scrambled(small_parts) + access.code * 31 + older);
  list& known = recent_[hash >> (64 - recent_bits)];
  if (known != 0) {
    if (cell& same = cell_of(known);
        same.owners != 0 && same.older == older && same.access == access) {
      ++same.owners;
      release(older);
      return known;
    }
  }
  if (free_cells_ != 0) {
    known = std::exchange(free_cells_, cell_of(free_cells_).older);
  } else {
    cells_.emplace_back();
    known = static_cast<list>(cells_.size());
  }
  cell_of(known) = {access, older, 1};
  return known;
}

void packed_accesses::release(list owned) {
  while (owned != 0 && --cell_of(owned).owners == 0) {
    const list older = std::exchange(cell_of(owned).older, free_cells_);
    free_cells_ = std::exchange(owned, older);
  }
}

}  // namespace fencepost::detail::instrumented
