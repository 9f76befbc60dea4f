// The card table on real threads. Objects are plain, so a missing publication is a race for
// ThreadSanitizer.
#include <atomic>
#include <cstddef>
#include <vector>

#include <fencepost/card_table.hpp>

#include "harness.hpp"

namespace {

using fencepost::card_table;
using fencepost::stress::require;
using fencepost::stress::worker;

constexpr std::size_t stressed_cards = 1000;

}  // namespace

// A refiner sweeps dirty cards, and each mutator stores into the card that it is about to clean.
// Each card has a field for each mutator, and two mutators suffice to hide one another's misses, so
// half of the rounds have only one.
FENCEPOST_STRESS(cards, no_reference_is_missed) {
  constexpr std::size_t fields_in_card = 4;
  const std::size_t mutators = round.one_in(2) ? 1 : 2 + round.below(fields_in_card - 1);
  std::vector<fencepost::atomic<const int*>> fields(stressed_cards * fields_in_card);
  std::vector<int> objects(fields.size());
  std::vector<int> remembered(fields.size());
  std::vector<int> logged(fields.size());
  card_table cards(fencepost::heap_region::at(fields.data(), fields.size() * sizeof fields[0]),
                   fields_in_card * sizeof fields[0]);
  for (std::size_t card = 0; card < stressed_cards; ++card) cards.dirty(card);
  std::atomic<std::size_t> next_card{0};

  const auto refine = [&](worker& self) {
    for (std::size_t card = 0; card < stressed_cards; ++card) {
      next_card.store(card, std::memory_order_relaxed);
      self.maybe_yield(256);
      require(cards.clean(card), "a card stays dirty until it is cleaned");
      for (std::size_t field = card * fields_in_card; field < card * fields_in_card + mutators;
           ++field) {
        if (const int* object = card_table::load(fields[field])) remembered[field] = *object;
      }
    }
  };
  const auto mutate = [&](worker& self) {
    for (std::size_t step = 0; step < 4 * stressed_cards; ++step) {
      const std::size_t field =
          next_card.load(std::memory_order_relaxed) * fields_in_card + self.index() - 1;
      self.maybe_yield(1024);
      if (objects[field] != 0) continue;
      objects[field] = 7;
      if (cards.store(fields[field], &objects[field])) ++logged[field];
    }
  };
  round.parallel(static_cast<int>(mutators) + 1,
                 [&](worker& self) { self.index() == 0 ? refine(self) : mutate(self); });

  for (std::size_t card = 0; card < stressed_cards; ++card) {
    const bool dirty = cards.is_dirty(card);
    int logs = 0;
    for (std::size_t field = card * fields_in_card; field < (card + 1) * fields_in_card; ++field) {
      require(dirty || remembered[field] == objects[field],
              "a reference is seen, or its card is dirty");
      logs += logged[field];
    }
    require(logs == (dirty ? 1 : 0), "a card that is dirty again was logged once");
  }
}

FENCEPOST_STRESS(cards, one_logger_and_one_refiner) {
  card_table cards(fencepost::heap_region(0, stressed_cards * card_table::default_card_bytes));
  std::vector<int> wins(stressed_cards);
  const auto compete = [&](auto change) {
    round.parallel([&](worker& self) {
      for (std::size_t card = 0; card < stressed_cards; ++card) {
        self.maybe_yield(128);
        if (change(card)) ++wins[card];
      }
    });
  };
  compete([&](std::size_t card) { return cards.dirty(card); });
  std::size_t dirty = 0;
  cards.for_each_dirty_quiescent([&](std::size_t card) {
    require(wins[card] == 1, "each card has one logger");
    ++dirty;
  });
  require(dirty == stressed_cards, "every card is dirty");
  compete([&](std::size_t card) { return cards.clean(card); });
  for (const int count : wins) require(count == 2, "each card has one refiner");
  require(cards.find_dirty_quiescent(0, stressed_cards) == stressed_cards, "every card is clean");
}
