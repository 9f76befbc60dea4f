// Gives each read of a sample its source, and each write its place in coherence order.
//
// The latest write, and the last place, are always consistent. An earlier one is drawn among those
// that coherence and atomicity allow, and is kept only if the memory model's own axioms, the very
// ones that the exhaustive search asks, allow it too.
//
// From time to time a long sample *settles*: from then on no access goes behind a write that was
// the latest at that moment. So that moment stays a cut, and what lies before it can be forgotten.
#pragma once

#include <cstdint>
#include <memory>

#include "consistency/memory_model.hpp"
#include "search/samples/cuts.hpp"
#include "search/samples/style.hpp"

namespace fencepost::detail::exact {

class source_picker {
 public:
  source_picker(graph& built, memory_model searched, random_numbers& random)
      : graph_(built), axioms_(make_axioms(searched, built)), random_(random) {}

  void begin_run();
  // Between two steps, every few of them.
  void add_cut() { cuts_.add(); }
  void settle() { cuts_.settle(); }
  bool is_settled(int thread, std::uint32_t index) const {
    return index <= cuts_.settled().before[thread];
  }
  bool has_settled() const { return cuts_.settled().events != 0; }

  // A write before the latest that coherence lets the read take, or null. It may block the read.
  event* older_source(const event& read);
  // For a read that the latest write blocks: an earlier one that lets it through, or null.
  event* passed_state(const event& read) const;
  // Returns false, and leaves the read as it was, if that is not consistent. If the read goes on to
  // write, this adds its write half.
  bool try_source(event& read, event& source, std::uint8_t variant);
  void place(event& write, bool may_go_early);

 private:
  bool is_settled(const event& step) const { return is_settled(step.thread, step.index); }
  std::uint32_t floor_for(const event& access) const;
  std::uint32_t draw_slot(std::uint32_t floor, std::uint32_t latest);
  bool can_afford_axioms(const event& access, const event& overtaken);
  bool allows(event& added, const closed_cuts::cut& since);

  graph& graph_;
  std::unique_ptr<axioms> axioms_;
  random_numbers& random_;
  closed_cuts cuts_{graph_};
  std::uint64_t events_searched_ = 0;  // by the axioms, at a guess
};

}  // namespace fencepost::detail::exact
