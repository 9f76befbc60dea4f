// Models of <fencepost/card_table.hpp>.
#include <array>
#include <cstddef>
#include <optional>

#include <fencepost/buffer_queue.hpp>
#include <fencepost/card_table.hpp>
#include <fencepost/model.hpp>

using fencepost::card_table;
using fencepost::check;
using fencepost::heap_region;
using fencepost::parallel;
using fencepost::parallel_n;
using fencepost::reach;

namespace {

// One card of two fields, and the remembered set that refinement builds from it.
struct one_card {
  void refine() {
    if (!cards.clean(0)) return;
    for (std::size_t field = 0; field < fields.size(); ++field) {
      if (card_table::load(fields[field]) != 0) remembered[field] = true;
    }
  }

  void check_not_missed(std::size_t field) const {
    check(remembered[field] || cards.is_dirty(0), "the reference is seen, or its card is dirty");
    reach(remembered[field] ? "seen" : "left dirty");
  }

  std::array<fencepost::atomic<int>, 2> fields;
  std::array<bool, 2> remembered{};
  card_table cards{heap_region::at(&fields, sizeof fields, 4)};
};

// A table that is used by index alone.
heap_region heap_of_cards(std::size_t count) { return {0, count * card_table::default_card_bytes}; }

}  // namespace

FENCEPOST_MODEL(cards, no_reference_is_missed, .must_reach = {"seen", "left dirty"},
                .claim = "A refiner sees a racing store, or its mutator logs the card again.") {
  one_card heap;
  heap.cards.dirty(0);
  bool logged = false;
  parallel([&] { logged = heap.cards.store(heap.fields[0], 1).has_value(); },
           [&] { heap.refine(); });
  heap.check_not_missed(0);
  check(logged == heap.cards.is_dirty(0), "the card is dirty exactly if it was logged again");
}

FENCEPOST_MODEL(cards, two_mutators_on_one_card, .must_reach = {"seen", "left dirty"},
                .claim = "A mutator that relies on another's dirtying is not missed either.") {
  one_card heap;
  std::array<int, 2> logs{};
  const auto mutate = [&](int self) {
    logs[self] = heap.cards.store(heap.fields[self], 1) ? 1 : 0;
  };
  int cleans = 0;
  parallel([&] { mutate(0); }, [&] { mutate(1); },
           [&] {
             if (!heap.cards.clean(0)) return;
             cleans = 1;
             heap.remembered[0] = card_table::load(heap.fields[0]) != 0;
           });
  // The mutators are alike, so one field speaks for both.
  heap.check_not_missed(0);
  check(logs[0] + logs[1] - cleans == (heap.cards.is_dirty(0) ? 1 : 0),
        "the card is logged once for each time that it becomes dirty");
}

FENCEPOST_MODEL(cards, two_mutators_and_two_refinements, .must_reach = {"seen", "left dirty"},
                .claim = "Neither of two mutators is missed while their card is cleaned twice.") {
  one_card heap;
  heap.cards.dirty(0);
  parallel([&] { heap.cards.store(heap.fields[0], 1); },
           [&] { heap.cards.store(heap.fields[1], 1); },
           [&] {
             heap.refine();
             heap.refine();
           });
  heap.check_not_missed(0);
  heap.check_not_missed(1);
}

FENCEPOST_MODEL(cards, interrupted_refiner_dirties_again, .must_reach = {"seen", "left dirty"},
                .claim = "A refiner may dirty a card again in place of reading it.") {
  one_card heap;
  heap.cards.dirty(0);
  parallel([&] { heap.cards.store(heap.fields[0], 1); },
           [&] {
             if (heap.cards.clean(0)) heap.cards.dirty(0);
             heap.refine();
           });
  heap.check_not_missed(0);
}

FENCEPOST_MODEL(cards, one_logger, .must_reach = {"first logs", "second logs"},
                .claim = "Of two mutators that dirty one card, exactly one logs it.") {
  one_card heap;
  std::array<std::optional<std::size_t>, 2> logged;
  parallel_n(2, [&](int self) { logged[self] = heap.cards.store(heap.fields[self], 1); });
  check(logged[0].has_value() != logged[1].has_value(), "exactly one logs");
  check(heap.cards.is_dirty(0), "the card is dirty");
  reach(logged[0] ? "first logs" : "second logs");
}

FENCEPOST_MODEL(cards, one_refiner, .must_reach = {"first won", "second won"},
                .claim = "Of two refiners that clean one card, exactly one reads it.") {
  card_table cards(heap_of_cards(1));
  cards.dirty(0);
  std::array<bool, 2> won{};
  parallel_n(2, [&](int self) { won[self] = cards.clean(0); });
  check(won[0] != won[1] && !cards.is_dirty(0), "exactly one cleans it");
  reach(won[0] ? "first won" : "second won");
}

FENCEPOST_MODEL(cards, refiner_sees_object, .must_reach = {"delivered"},
                .claim = "A refiner that loads a reference sees the object that it refers to.") {
  fencepost::cell<int> object{0};
  fencepost::atomic<fencepost::cell<int>*> field{nullptr};
  std::array<std::byte, 1> memory{};
  card_table cards(heap_region::at(&field, sizeof field), {memory.data(), memory.size()});
  cards.dirty(0);
  parallel(
      [&] {
        object.set(7);
        cards.store(field, &object);
      },
      [&] {
        check(cards.clean(0), "the card was dirty");
        if (const auto* found = card_table::load(field)) {
          check(found->get() == 7, "the object is whole");
          reach("delivered");
        }
      });
}

FENCEPOST_MODEL(cards, quiescent_calls_keep_to_their_cards,
                .claim = "A range can be scanned and cleared while the cards beside it change.") {
  card_table cards(heap_of_cards(11));
  cards.dirty(9);
  parallel(
      [&] {
        check(cards.find_dirty_quiescent(1, 10) == 9, "the scan finds its card");
        cards.clear_quiescent(1, 10);
      },
      [&] { check(cards.dirty(0) && cards.dirty(10), "the neighbours were clean"); });
  check(cards.is_dirty(0) && cards.find_dirty_quiescent(1, 11) == 10, "only the new cards remain");
}

FENCEPOST_MODEL(cards, cursor_redirties_each_card,
                .claim = "Workers that share logged cards dirty each, and one of them logs it.") {
  card_table cards(heap_of_cards(2));
  fencepost::buffer_allocator<std::size_t> pool({.capacity = 2});
  fencepost::buffer_allocator<std::size_t>::handle own(pool);
  fencepost::queue_set<std::size_t> logged(pool);
  {
    fencepost::local_queue<std::size_t> queue(logged, own);
    for (const std::size_t card : {0, 1, 1}) queue.log(card);
  }
  fencepost::claim_cursor<std::size_t> cursor(logged.start_processing());
  std::array<int, 2> dirtied{};
  parallel_n(2, [&](int self) {
    if (const auto* claimed = cursor.claim()) {
      claimed->for_each([&](std::size_t card) { dirtied[self] += cards.dirty(card) ? 1 : 0; });
    }
  });
  check(cards.is_dirty(0) && cards.is_dirty(1), "every logged card is dirty");
  check(dirtied[0] + dirtied[1] == 2, "a duplicate is dirtied once");
  own.release(logged.take_all());
}

// Misuse.

FENCEPOST_MODEL(cards, release_store_is_missed, .expect = "check",
                .claim = "A mutator's own store must be seq_cst.") {
  one_card heap;
  heap.cards.dirty(0);
  parallel(
      [&] {
        heap.fields[0].store(1, std::memory_order_release);
        heap.cards.dirty(0);
      },
      [&] { heap.refine(); });
  heap.check_not_missed(0);
}

FENCEPOST_MODEL(cards, acquire_load_misses, .expect = "check",
                .claim = "A refiner's own load must be seq_cst.") {
  one_card heap;
  heap.cards.dirty(0);
  parallel([&] { heap.cards.store(heap.fields[0], 1); },
           [&] {
             if (!heap.cards.clean(0)) return;
             heap.remembered[0] = heap.fields[0].load(std::memory_order_acquire) != 0;
           });
  heap.check_not_missed(0);
}

FENCEPOST_MODEL(cards, reading_before_cleaning_misses, .expect = "check",
                .claim = "A refiner must clean the card before it reads the references.") {
  one_card heap;
  heap.cards.dirty(0);
  parallel([&] { heap.cards.store(heap.fields[0], 1); },
           [&] {
             heap.remembered[0] = card_table::load(heap.fields[0]) != 0;
             check(heap.cards.clean(0), "the card was dirty");
           });
  heap.check_not_missed(0);
}

FENCEPOST_MODEL(cards, release_barrier_loses_first_mutator, .expect = "check",
                .claim =
                    "A barrier that always dirties with a release store is not enough: a second "
                    "mutator's store ends the first one's release sequence.") {
  fencepost::atomic<int> field{0};
  fencepost::atomic<bool> dirty{false};
  int seen = 0;
  parallel(
      [&] {
        field.store(1, std::memory_order_relaxed);
        dirty.store(true, std::memory_order_release);
      },
      [&] { dirty.store(true, std::memory_order_release); },
      [&] {
        if (dirty.exchange(false, std::memory_order_acquire)) {
          seen = field.load(std::memory_order_relaxed);
        }
      });
  check(seen == 1 || dirty.load(), "the reference is seen, or its card is dirty");
}

FENCEPOST_MODEL(cards, clearing_beside_a_mutator_races, .expect = "data-race",
                .claim = "A quiescent call needs its cards to be left alone.") {
  one_card heap;
  parallel([&] { heap.cards.store(heap.fields[0], 1); }, [&] { heap.cards.clear_quiescent(); });
}
