// With S the seq_cst events, F the seq_cst fences, and eco = (rf | co | fr)+:
//
//   scb = po | po_diffloc;hb;po_diffloc | hb_sameloc | co | fr
//   psc = ([S] | [F];hb?); scb; ([S] | hb?;[F])  |  [F]; (hb | hb;eco;hb); [F]
#include "rc11/consistency.hpp"

#include <bit>

namespace fencepost::detail::rc11 {

// A new cycle leaves `added` by co or fr, so it passes through `added` or a fence before it.
[[gnu::noinline]] bool psc_checker::closes_cycle(const event& added) {
  settled_ = added.settled;
  if (added.is_sc() && precedes_itself(added)) return true;
  if (graph_.sc_fences() == 0) return false;
  for (int thread = 0; thread < graph_.thread_count(); ++thread) {
    const std::uint32_t known = thread == added.thread ? added.index : (*added.hb)[thread];
    if (known <= (*settled_)[thread]) continue;
    const std::uint32_t fence = graph_.thread(thread)[known - 1]->last_sc_fence;
    if (fence > (*settled_)[thread] && precedes_itself(*graph_.thread(thread)[fence - 1]))
      return true;
  }
  return false;
}

bool psc_checker::precedes_itself(const event& start) {
  ++search_;
  reached_ = expanded_ = *settled_;
  if (graph_.sc_fences() != 0) fenced_ = *settled_;
  unexpanded_ = 0;
  expand(start);
  while (reached_[start.thread] < start.index) {
    if (unexpanded_ == 0) return false;
    const int thread = std::countr_zero(unexpanded_);
    const event& node = *graph_.thread(thread)[expanded_.steps[thread]++];
    if (expanded_[thread] == reached_[thread]) unexpanded_ &= ~thread_bit(thread);
    if (node.is_sc()) expand(node);
  }
  return true;
}

void psc_checker::expand(const event& node) {
  if (node.act == action::fence) {
    expand_fence(node);
  } else {
    add_scb_sources_of(node);
  }
}

void psc_checker::expand_fence(const event& fence) {
  add_fences_within(*fence.hb, fence.thread);
  for (int thread = 0; thread < graph_.thread_count(); ++thread) {
    const std::uint32_t known = thread == fence.thread ? fence.index : (*fence.hb)[thread];
    while (fenced_[thread] < known) {
      const event& before = *graph_.thread(thread)[fenced_.steps[thread]++];
      add_scb_sources_of(before);
      if (before.kind == event_kind::read && is_atomic(before.act)) add_fences_eco_before(before);
    }
  }
}

void psc_checker::add_scb_sources_of(const event& target) {
  reach(target.thread, target.index - 1);
  add_fences_before(*target.prev);

  // po_diffloc;hb;po_diffloc. A thread's start counts as an event of its own, at no location.
  const event& via = *target.elsewhere;
  for (int thread = 0; via.hb != settled_ && thread < graph_.thread_count(); ++thread) {
    const std::uint32_t known = (*via.hb)[thread];
    if (thread == target.thread || known <= reached_[thread]) continue;
    const event& source = *graph_.thread(thread)[known - 1]->elsewhere;
    if (source.thread == thread) reach(thread, source.index);
  }

  // Mutexes and condition variables order threads by happens-before alone.
  if (target.loc == nullptr || target.act > action::plain_write) return;
  if (target.kind == event_kind::write) {
    add_writes_and_readers_before(*target.loc, target.co_index);
  } else {
    add_same_location_sources_of(target);
  }
}

// hb_sameloc. Into a write, coherence makes it part of co | fr.
void psc_checker::add_same_location_sources_of(const event& read) {
  if (read.hb == settled_) return;
  for (std::uint32_t slot = read.source->co_index;; --slot) {
    const event& write = *read.loc->co[slot];
    for (const event* other = write.readers; other != nullptr; other = other->next_reader) {
      if (other->thread != read.thread && happens_before(*other, read)) add_source(*other);
    }
    if (is_settled(write)) return;
    if (happens_before(write, read)) add_source(write);
  }
}

// co | fr
void psc_checker::add_writes_and_readers_before(location& loc, std::uint32_t slot) {
  const std::uint32_t seen = visit(loc).psc_sources_seen;
  if (slot > seen) loc.psc_sources_seen = slot;
  while (slot > seen) {
    const event& write = *loc.co[--slot];
    for (const event* read = write.readers; read != nullptr; read = read->next_reader) {
      if (read->kind == event_kind::read) add_source(*read);
    }
    if (is_settled(write)) return;
    add_source(write);
  }
}

// [F];hb;eco into a read. Into a write, eco is co | fr, which is covered above.
void psc_checker::add_fences_eco_before(const event& read) {
  location& loc = visit(*read.loc);
  const std::uint32_t seen = loc.psc_fences_seen;
  std::uint32_t slot = read.source->co_index;
  if (slot > seen) loc.psc_fences_seen = slot;
  for (; slot > seen && !is_settled(*loc.co[slot]); --slot) {
    add_fences_before(*loc.co[slot]);
    for (const event* other = loc.co[slot - 1]->readers; other != nullptr;
         other = other->next_reader) {
      if (other->kind == event_kind::read) add_fences_before(*other);
    }
  }
}

// [S] | [F];hb?
void psc_checker::add_source(const event& source) {
  if (source.is_sc()) reach(source.thread, source.index);
  add_fences_before(source);
}

void psc_checker::add_fences_before(const event& point) {
  if (graph_.sc_fences() == 0) return;
  reach(point.thread, point.last_sc_fence);
  add_fences_within(*point.hb, point.thread);
}

void psc_checker::add_fences_within(const vector_clock& clock, int except_thread) {
  for (int thread = 0; thread < graph_.thread_count(); ++thread) {
    if (thread == except_thread || clock[thread] <= reached_[thread]) continue;
    reach(thread, graph_.thread(thread)[clock[thread] - 1]->last_sc_fence);
  }
}

void psc_checker::reach(int thread, std::uint32_t index) {
  if (index <= reached_[thread]) return;
  reached_.steps[thread] = index;
  unexpanded_ |= thread_bit(thread);
}

location& psc_checker::visit(location& loc) const {
  if (loc.psc_search != search_) {
    loc.psc_search = search_;
    loc.psc_sources_seen = loc.psc_fences_seen = 0;
  }
  return loc;
}

}  // namespace fencepost::detail::rc11
