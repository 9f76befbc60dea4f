// Generated scenarios of <fencepost/card_table.hpp>.
#include <array>
#include <cstddef>

#include <fencepost/card_table.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using fencepost::card_table;
using fencepost::one_of;

// A reference is the number of the call that stored it, plus one.
template <std::size_t Cards>
struct refined_heap {
  bool store(caller by, int field) {
    objects[by.id].set(7);
    return cards.store(fields[field], by.id + 1).has_value();
  }

  bool refine(int card) {
    if (!cards.clean(card)) return false;
    for (const int field : {2 * card, 2 * card + 1}) {
      const int reference = card_table::load(fields[field]);
      if (reference == 0) continue;
      fencepost::check(objects[reference - 1].get() == 7, "the object is whole");
      remembered[reference] = true;
    }
    return true;
  }

  bool dirty(int card) { return cards.dirty(card); }
  bool is_dirty(int card) const { return cards.is_dirty(card); }

  bool misses_nothing() const {
    for (std::size_t field = 0; field < fields.size(); ++field) {
      const int reference = card_table::load(fields[field]);
      if (reference == 0 || cards.is_dirty(field / 2)) continue;
      if (!remembered[reference]) return false;
      fencepost::reach("refined");
    }
    return true;
  }

  std::array<fencepost::atomic<int>, 2 * Cards> fields;
  std::array<fencepost::cell<int>, 16> objects;
  std::array<bool, 17> remembered{};  // only ever set, and read after the join
  card_table cards{fencepost::heap_region::at(&fields, sizeof fields, 4), 2 * sizeof(int)};
};

struct plain_card {
  bool change(bool to) {
    const bool differs = dirty != to;
    dirty = to;
    return differs;
  }

  bool dirty = false;
};

// Dirtying is relaxed, so only one card at a time has a reference.
fencepost::any_specification one_card_calls() {
  using subject = refined_heap<1>;
  fencepost::specification<subject, plain_card> spec("one_card_calls()");
  spec.operation(
      "store", &subject::store, [](plain_card& card, caller, int) { return card.change(true); },
      one_of{0, 1});
  spec.operation(
      "refine", &subject::refine, [](plain_card& card, int) { return card.change(false); },
      one_of{0});
  spec.operation(
      "is_dirty", &subject::is_dirty, [](plain_card& card, int) { return card.dirty; }, one_of{0});
  return spec;
}

fencepost::any_specification two_card_calls() {
  using subject = refined_heap<2>;
  fencepost::specification<subject> spec("two_card_calls()");
  spec.operation("store", &subject::store, one_of{0, 1, 2}).weight(3);
  spec.operation("refine", &subject::refine, one_of{0, 1}).weight(3);
  spec.operation("dirty", &subject::dirty, one_of{0, 1});
  spec.invariant("each field's last reference was seen, or its card is dirty",
                 [](subject& heap, const fencepost::history&) { return heap.misses_nothing(); });
  return spec;
}

const scenario_property one_card_property("one_card", one_card_calls, 5,
                                          {.shape = {.parallel_calls = 4}});
const scenario_property two_card_property("card_refinement", two_card_calls, 10,
                                          {.shape = {.parallel_calls = 4},
                                           .model = {.must_reach = {"refined"}}});

}  // namespace
