// Collector bugs in which a live object ends up unmarked or unscanned.
//
// Each is a reduction of a public report, not the original code, and its schedule is partly
// inferred.
#include <array>
#include <atomic>

#include <fencepost/model.hpp>

namespace {

using fencepost::atomic;
using fencepost::check;
using fencepost::fence;
using fencepost::order;
using fencepost::parallel;
using fencepost::reach;

// eclipse-omr/omr pull 6605: the marker leaves an object on a dirty card to the card cleaner, which
// scans only marked objects.
void mark_while_cleaning(bool fenced) {
  atomic<bool> marked{false};
  atomic<bool> dirty{true};
  bool marker_scans = false;
  bool cleaner_scans = false;
  parallel(
      [&] {
        marked.store(true, order<"known_bugs.card.mark", std::memory_order_relaxed>);
        if (fenced) fence(order<"known_bugs.card.marker_fence", std::memory_order_seq_cst>);
        marker_scans = !dirty.load(order<"known_bugs.card.is_dirty", std::memory_order_relaxed>);
      },
      [&] {
        dirty.store(false, order<"known_bugs.card.clean", std::memory_order_relaxed>);
        if (fenced) fence(order<"known_bugs.card.cleaner_fence", std::memory_order_seq_cst>);
        cleaner_scans = marked.load(order<"known_bugs.card.is_marked", std::memory_order_relaxed>);
      });
  check(marker_scans || cleaner_scans, "somebody scans the object");
  if (!marker_scans) reach("left to the cleaner");
  if (!cleaner_scans) reach("left to the marker");
}

// mmtk/mmtk-core issue 412: two objects' mark bits share a word.
void mark_neighbours(bool retries) {
  atomic<unsigned> word{0};
  const auto mark = [&](unsigned bit) {
    unsigned seen = word.load(order<"known_bugs.neighbour.read", std::memory_order_relaxed>);
    while ((seen & bit) == 0) {
      if (word.compare_exchange_strong(
              seen, seen | bit, order<"known_bugs.neighbour.set", std::memory_order_relaxed>)) {
        return true;
      }
      reach("disturbed");
      if (!retries) break;
    }
    return false;
  };
  std::array<bool, 2> won{};
  fencepost::parallel_n(2, [&](int self) { won[self] = mark(1U << self); });
  check(won[0] && won[1], "the only marker of an object wins it");
}

}  // namespace

FENCEPOST_MODEL(known_bugs, skipped_card, .expect = "check",
                .claim = "After omr pull 6605: marker and cleaner each leave it to the other.") {
  mark_while_cleaning(false);
}

FENCEPOST_MODEL(known_bugs, skipped_card_fixed,
                .must_reach = {"left to the cleaner", "left to the marker"},
                .claim = "After omr pull 6605: with store-load order on both sides, one scans.") {
  mark_while_cleaning(true);
}

FENCEPOST_MODEL(known_bugs, neighbour_bit, .expect = "check",
                .claim = "After mmtk-core issue 412: a CAS lost to a neighbour drops the mark.") {
  mark_neighbours(false);
}

FENCEPOST_MODEL(known_bugs, neighbour_bit_fixed, .must_reach = {"disturbed"},
                .claim = "After mmtk-core issue 412: retrying until the bit is set marks both.") {
  mark_neighbours(true);
}
