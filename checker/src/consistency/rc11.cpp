// With S the seq_cst events, F the seq_cst fences, and eco = (rf | co | fr)+:
//
//   scb = po | po_diffloc;hb;po_diffloc | hb_sameloc | co | fr
//   psc = ([S] | [F];hb?); scb; ([S] | hb?;[F])  |  [F]; (hb | hb;eco;hb); [F]
#include "consistency/rc11.hpp"

#include <algorithm>
#include <bit>

namespace fencepost::detail::exact {
namespace {

// It has a location, but accesses nothing there.
bool is_notify(const event& step) {
  return step.kind == event_kind::passive_read && !step.is_plain();
}

}  // namespace

// A new cycle leaves `added` by co or fr, so it passes through `added` or a fence before it.
[[gnu::noinline]] bool rc11_axioms::closes_cycle(const event& added) {
  common_prefix_ = added.common_prefix;
  if (added.is_sc() && precedes_itself(added)) return true;
  if (graph_.sc_fences() == 0) return false;
  for (int thread = 0; thread < graph_.thread_count(); ++thread) {
    const std::uint32_t known = thread == added.thread ? added.index : (*added.hb)[thread];
    if (known <= (*common_prefix_)[thread]) continue;
    const std::uint32_t fence = graph_.events_of(thread)[known - 1]->last_sc_fence;
    if (fence > (*common_prefix_)[thread] && precedes_itself(*graph_.events_of(thread)[fence - 1]))
      return true;
  }
  return false;
}

bool rc11_axioms::allows_whole_graph() {
  for (const event& step : graph_) {
    common_prefix_ = step.common_prefix;
    if (step.is_sc() && precedes_itself(step)) return false;
  }
  return true;
}

bool rc11_axioms::precedes_itself(const event& start) {
  ++search_;
  if (!covered_.empty()) covered_.clear();
  reached_ = expanded_ = *common_prefix_;
  if (graph_.sc_fences() != 0) fenced_ = *common_prefix_;
  unexpanded_ = 0;
  expand(start);
  while (reached_[start.thread] < start.index) {
    if (unexpanded_ == 0) return false;
    const int thread = std::countr_zero(unexpanded_);
    const event& node = *graph_.events_of(thread)[expanded_.steps[thread]++];
    if (expanded_[thread] == reached_[thread]) unexpanded_ &= ~thread_bit(thread);
    if (node.is_sc()) expand(node);
  }
  return true;
}

void rc11_axioms::expand(const event& node) {
  if (node.kind == event_kind::fence) {
    expand_fence(node);
  } else {
    add_scb_sources_of(node);
  }
}

void rc11_axioms::expand_fence(const event& fence) {
  add_fences_within(*fence.hb, fence.thread);
  for (int thread = 0; thread < graph_.thread_count(); ++thread) {
    const std::uint32_t known = thread == fence.thread ? fence.index : (*fence.hb)[thread];
    while (fenced_[thread] < known) {
      const event& before = *graph_.events_of(thread)[fenced_.steps[thread]++];
      add_scb_sources_of(before);
      if (before.is_atomic_read()) add_fences_eco_before(before);
    }
  }
}

void rc11_axioms::add_scb_sources_of(const event& target) {
  reach(target.thread, target.index - 1);
  add_fences_before(*target.prev);

  // po_diffloc;hb;po_diffloc. A thread's start counts as an event of its own, at no location.
  const event& via = *target.prev_other_loc;
  for (int thread = 0; via.hb != common_prefix_ && thread < graph_.thread_count(); ++thread) {
    const std::uint32_t known = (*via.hb)[thread];
    if (thread == target.thread || known <= reached_[thread]) continue;
    const event& source = *graph_.events_of(thread)[known - 1]->prev_other_loc;
    if (source.thread == thread) reach(thread, source.index);
  }

  if (!target.is_atomic() && !target.is_plain()) return;
  if (target.kind == event_kind::write) {
    add_writes_and_readers_before(*target.loc, target.co_index);
  } else {
    add_same_location_sources_of(target);
  }
}

// hb_sameloc. Into a write, coherence makes it part of co | fr.
void rc11_axioms::add_same_location_sources_of(const event& read) {
  constexpr std::size_t short_walk = 64;
  if (read.hb == common_prefix_ || add_sources_by_coherence(read, short_walk)) return;

  // The location has many accesses, so this adds only what its earlier reads have not. That can be
  // found by going through the location or through the threads, and either may be the shorter way.
  vector_clock& covered = covered_.try_emplace(read.loc, *common_prefix_).first->second;
  covered.raise(read.thread, read.index);
  std::size_t uncovered = 0;
  for (int thread = 0; thread < graph_.thread_count(); ++thread) {
    uncovered += (*read.hb)[thread] - std::min((*read.hb)[thread], covered[thread]);
  }
  const bool is_done = add_sources_by_coherence(read, uncovered);
  for (int thread = 0; thread < graph_.thread_count(); ++thread) {
    if (!is_done) add_sources_in_thread(read, thread, covered[thread]);
    covered.raise(thread, (*read.hb)[thread]);
  }
}

// Gives up, and returns false, if there are more than `limit` accesses to look at.
bool rc11_axioms::add_sources_by_coherence(const event& read, std::size_t limit) {
  for (std::uint32_t slot = read.source->co_index;; --slot) {
    const event& write = *read.loc->co[slot];
    for (const event* other = write.readers; other != nullptr; other = other->next_reader) {
      if (limit-- == 0) return false;
      if (other->thread != read.thread && happens_before(*other, read) && !is_notify(*other)) {
        add_source(*other);
      }
    }
    if (is_common(write)) return true;
    if (limit-- == 0) return false;
    if (happens_before(write, read)) add_source(write);
  }
}

// Those of the thread's events after its first `covered` that happen before the read.
void rc11_axioms::add_sources_in_thread(const event& read, int thread, std::uint32_t covered) {
  for (const event* other : graph_.events_of(thread).after(covered)) {
    if (other->index > (*read.hb)[thread]) return;
    if (other->loc == read.loc && !is_notify(*other)) add_source(*other);
  }
}

// co | fr
void rc11_axioms::add_writes_and_readers_before(const location& loc, std::uint32_t slot) {
  progress& done = progress_at(loc);
  const std::uint32_t seen = done.sources_seen;
  if (slot > seen) done.sources_seen = slot;
  while (slot > seen) {
    const event& write = *loc.co[--slot];
    for (const event* read = write.readers; read != nullptr; read = read->next_reader) {
      if (read->kind == event_kind::read) add_source(*read);
    }
    if (is_common(write)) return;
    add_source(write);
  }
}

// [F];hb;eco into a read. Into a write, eco is co | fr, which is covered above.
void rc11_axioms::add_fences_eco_before(const event& read) {
  const location& loc = *read.loc;
  progress& done = progress_at(loc);
  const std::uint32_t seen = done.fences_seen;
  std::uint32_t slot = read.source->co_index;
  if (slot > seen) done.fences_seen = slot;
  for (; slot > seen && !is_common(*loc.co[slot]); --slot) {
    add_fences_before(*loc.co[slot]);
    for (const event* other = loc.co[slot - 1]->readers; other != nullptr;
         other = other->next_reader) {
      if (other->kind == event_kind::read) add_fences_before(*other);
    }
  }
}

// [S] | [F];hb?
void rc11_axioms::add_source(const event& source) {
  if (source.is_sc()) reach(source.thread, source.index);
  add_fences_before(source);
}

void rc11_axioms::add_fences_before(const event& point) {
  if (graph_.sc_fences() == 0) return;
  reach(point.thread, point.last_sc_fence);
  add_fences_within(*point.hb, point.thread);
}

void rc11_axioms::add_fences_within(const vector_clock& clock, int except_thread) {
  for (int thread = 0; thread < graph_.thread_count(); ++thread) {
    if (thread == except_thread || clock[thread] <= reached_[thread]) continue;
    reach(thread, graph_.events_of(thread)[clock[thread] - 1]->last_sc_fence);
  }
}

void rc11_axioms::reach(int thread, std::uint32_t index) {
  if (index <= reached_[thread]) return;
  reached_.steps[thread] = index;
  unexpanded_ |= thread_bit(thread);
}

rc11_axioms::progress& rc11_axioms::progress_at(const location& loc) {
  if (loc.number >= progress_.size()) progress_.resize(2 * std::size_t{loc.number} + 1);
  progress& found = progress_[loc.number];
  if (found.search != search_) found = {.search = search_};
  return found;
}

}  // namespace fencepost::detail::exact
