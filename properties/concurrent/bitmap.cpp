// Generated scenarios of <fencepost/mark_bitmap.hpp> and <fencepost/paired_bitmap.hpp>.
//
// Marks are relaxed, so calls on different words have no common order: only one word at a time has
// a reference.
#include <array>
#include <bitset>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include <fencepost/mark_bitmap.hpp>
#include <fencepost/paired_bitmap.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using fencepost::finished_call;
using fencepost::history;
using fencepost::mark_bitmap;
using fencepost::mark_strength;
using fencepost::one_of;
using fencepost::paired_bitmap;
using fencepost::strong_mark;

template <std::size_t Size>
struct sized_bitmap : mark_bitmap {
  sized_bitmap() : mark_bitmap(Size) {}

  std::vector<std::size_t> marks() const {
    std::vector<std::size_t> found;
    for_each_quiescent([&](std::size_t index) { found.push_back(index); });
    return found;
  }
};

template <std::size_t Size>
struct plain_bits {
  bool is_marked(int index) const { return bits[index]; }
  bool mark(int index) { return change(index, true); }
  bool unmark(int index) { return change(index, false); }
  void mark_range(int first, int end) {
    for (; first < end; ++first) mark(first);
  }
  void unmark_range(int first, int end) {
    for (; first < end; ++first) unmark(first);
  }

  int find_marked(int first, int end) const {
    while (first < end && !bits[first]) ++first;
    return first;
  }

  std::vector<std::size_t> marks() const {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < Size; ++index) {
      if (bits[index]) found.push_back(index);
    }
    return found;
  }

  bool change(int index, bool marked) {
    const bool differs = bits[index] != marked;
    bits[index] = marked;
    return differs;
  }

  std::bitset<Size> bits;
};

fencepost::any_specification one_word_calls() {
  using subject = sized_bitmap<64>;
  using reference = plain_bits<64>;
  fencepost::specification<subject, reference> spec("one_word_calls()");
  const one_of bit{0, 1, 63};
  const one_of first{0, 1};
  const one_of end{2, 63, 64};
  spec.operation("mark", &subject::mark, &reference::mark, bit).weight(3);
  spec.operation("unmark", &subject::unmark, &reference::unmark, bit).weight(2);
  spec.operation("is_marked", &subject::is_marked, &reference::is_marked, bit);
  spec.operation("mark_range", &subject::mark_range, &reference::mark_range, first, end);
  spec.operation("unmark_range", &subject::unmark_range, &reference::unmark_range, first, end);
  spec.operation("find_marked", &subject::find_marked, &reference::find_marked, first, end);
  spec.final_state("marks", &subject::marks, &reference::marks);
  return spec;
}

using three_words = sized_bitmap<192>;

bool marks_bit(const finished_call& made, int bit) {
  if (made.operation() == "mark") return made.argument(0) == bit;
  return made.operation() == "mark_range" && made.argument(0) <= bit && bit < made.argument(1);
}

// A query, or a mark that loses, has found the bit set.
bool answers_fit_the_marks(three_words& /*bitmap*/, const history& calls) {
  for (const finished_call& asked : calls) {
    if (asked.operation() == "mark_range") continue;
    bool must = false;
    bool may = false;
    for (const finished_call& other : calls) {
      if (&other == &asked || !marks_bit(other, asked.argument(0))) continue;
      must = must || other.happens_before(asked);
      may = may || !asked.happens_before(other);
    }
    const bool found_set = (asked.result.value() != 0) == (asked.operation() == "is_marked");
    if (found_set ? !may : must) return false;
  }
  return true;
}

// The winner of a bit writes its payload, so two winners race.
struct traced_words : three_words {
  bool trace(int index) {
    if (!mark(index)) return false;
    traced[index / 32].set(true);
    return true;
  }

  std::array<fencepost::cell<bool>, 6> traced;
};

fencepost::any_specification across_words_calls() {
  fencepost::specification<traced_words> spec("across_words_calls()");
  const one_of bit{0, 63, 64, 128};
  spec.operation("mark", &traced_words::trace, bit).weight(2);
  spec.operation("is_marked", &traced_words::is_marked, bit);
  spec.operation("mark_range", &traced_words::mark_range, one_of{0, 63, 64}, one_of{65, 128, 129});
  spec.invariant("a bit is found set if a mark came before, and only if one did not come after",
                 answers_fit_the_marks);
  spec.invariant("the marks are the union of the calls", [](traced_words& s, const history& calls) {
    plain_bits<192> expected;
    for (const finished_call& each : calls) {
      if (each.operation() == "mark") expected.mark(each.argument(0));
      if (each.operation() == "mark_range") expected.mark_range(each.argument(0), each.argument(1));
    }
    return s.marks() == expected.marks();
  });
  return spec;
}

// Each thread publishes the object at its own number, while the bits from 8 on come and go.
struct published_objects : sized_bitmap<64> {
  bool create(caller by) {
    if (!std::exchange(created[by.thread], true)) payloads[by.thread].set(7);
    return publish(by.thread);
  }

  bool use(int object) const {
    if (!is_published(object)) return false;
    if (object != 0) fencepost::reach("used");
    return payloads[object].get() == 7;
  }

  std::array<bool, 4> created{};
  std::array<fencepost::cell<int>, 4> payloads;
};

fencepost::any_specification publishing_calls() {
  using subject = published_objects;
  using reference = plain_bits<64>;
  fencepost::specification<subject, reference> spec("publishing_calls()");
  spec.operation("publish", &subject::create,
                 [](reference& bits, caller by) { return bits.mark(by.thread); })
      .weight(2);
  spec.operation("is_published", &subject::use, &reference::is_marked, one_of{1, 2}).weight(2);
  spec.operation("mark", &subject::mark, &reference::mark, one_of{8});
  spec.operation("unmark_range", &subject::unmark_range, &reference::unmark_range, one_of{8},
                 one_of{64});
  spec.final_state("marks", &subject::marks, &reference::marks);
  return spec;
}

// Whoever makes an object live counts its bytes in a cell, so two such threads race.
struct counted_pairs {
  bool mark_weak(int index) {
    const bool won = pairs.mark_weak(index);
    if (won) count(index);
    return won;
  }

  strong_mark mark_strong(int index) {
    const strong_mark outcome = pairs.mark_strong(index);
    if (outcome == strong_mark::first) count(index);
    return outcome;
  }

  void count(int index) { bytes[index % 4].set(8); }

  paired_bitmap pairs{32};
  std::array<fencepost::cell<int>, 4> bytes;
};

struct plain_pairs {
  bool mark_weak(int index) { return live.emplace(index, mark_strength::weak).second; }

  strong_mark mark_strong(int index) {
    const mark_strength was = std::exchange(live[index], mark_strength::strong);
    if (was == mark_strength::unmarked) return strong_mark::first;
    return was == mark_strength::weak ? strong_mark::upgraded : strong_mark::lost;
  }

  mark_strength strength(int index) const {
    return live.contains(index) ? live.at(index) : mark_strength::unmarked;
  }

  int find_live(int first) const {
    const auto found = live.lower_bound(first);
    return found != live.end() ? found->first : 32;
  }

  std::map<int, mark_strength> live;
};

fencepost::any_specification paired_calls() {
  fencepost::specification<counted_pairs, plain_pairs> spec("paired_calls()");
  const one_of object{0, 1, 31};
  spec.operation("mark_weak", &counted_pairs::mark_weak, &plain_pairs::mark_weak, object).weight(2);
  spec.operation("mark_strong", &counted_pairs::mark_strong, &plain_pairs::mark_strong, object)
      .weight(2);
  spec.operation(
      "strength", [](counted_pairs& s, int index) { return s.pairs.strength(index); },
      &plain_pairs::strength, object);
  spec.operation(
      "find_live", [](counted_pairs& s, int first) { return s.pairs.find_live(first, 32); },
      &plain_pairs::find_live, object);
  spec.final_state(
      "strengths",
      [](counted_pairs& s) {
        return std::array{s.pairs.strength(0), s.pairs.strength(1), s.pairs.strength(31)};
      },
      [](plain_pairs& p) {
        return std::array{p.strength(0), p.strength(1), p.strength(31)};
      });
  return spec;
}

const scenario_property one_word_property("bitmap_in_one_word", one_word_calls, 20, {});
const scenario_property across_words_property("bitmap_across_words", across_words_calls, 20,
                                              {.shape = {.setup_calls = 1, .parallel_calls = 4}});
const scenario_property publishing_property("bitmap_publication", publishing_calls, 10,
                                            {.model = {.must_reach = {"used"}}});
const scenario_property paired_property("paired_bitmap", paired_calls, 10,
                                        {.shape = {.setup_calls = 2}});

}  // namespace
