// The weak roots. Most of them are null, so the pause that sweeps them skips the cards that are
// known to be empty.
//
// A store dirties its card. While the mutators run, the refiner cleans each card that they have
// logged, and notes whether it holds a pointer. A card that is still dirty may hold anything.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include <fencepost/card_table.hpp>
#include <fencepost/mark_bitmap.hpp>

#include "object.hpp"

namespace collector {

class weak_root_table : public root_table {
 public:
  explicit weak_root_table(std::size_t size)
      : root_table(size),
        cards_(fencepost::heap_region::at(&(*this)[0].slot, size * root_bytes), card_bytes),
        occupied_(cards_.size()) {}

  // Returns the card if the caller should log it.
  std::optional<std::size_t> store(field root, fencepost::coloured_pointer pointer) {
    return cards_.store(root.slot, pointer);
  }

  // For one thread at a time.
  void refine(std::size_t card) {
    if (!cards_.clean(card)) return;
    occupied_.unmark(card);
    for_each_in(card, [&](field root) {
      if (fencepost::card_table::load(root.slot) != 0) occupied_.mark(card);
    });
  }

  // In a pause: calls visit(field) for at least each root that is not null.
  template <class Visitor>
  void for_each_in_use(Visitor&& visit) {
    for (std::size_t card = 0; card < cards_.size(); ++card) {
      if (cards_.is_dirty(card) || occupied_.is_marked(card)) for_each_in(card, visit);
    }
  }

 private:
  static constexpr std::size_t root_bytes = 2 * word_bytes;
  static constexpr std::size_t roots_in_a_card = 2;
  static constexpr std::size_t card_bytes = roots_in_a_card * root_bytes;

  template <class Visitor>
  void for_each_in(std::size_t card, Visitor&& visit) {
    const std::size_t end = std::min(size(), (card + 1) * roots_in_a_card);
    for (std::size_t root = card * roots_in_a_card; root < end; ++root) visit((*this)[root]);
  }

  fencepost::card_table cards_;
  fencepost::mark_bitmap occupied_;
};

}  // namespace collector
