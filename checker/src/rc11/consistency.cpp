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
  for (int lane = 0; lane < graph_.lane_count(); ++lane) {
    const std::uint32_t known = lane == added.lane ? added.index : (*added.hb)[lane];
    if (known <= (*settled_)[lane]) continue;
    const std::uint32_t fence = graph_.lane(lane)[known - 1]->last_sc_fence;
    if (fence > (*settled_)[lane] && precedes_itself(*graph_.lane(lane)[fence - 1])) return true;
  }
  return false;
}

bool psc_checker::precedes_itself(const event& start) {
  ++search_;
  reached_ = expanded_ = *settled_;
  if (graph_.sc_fences() != 0) fenced_ = *settled_;
  unexpanded_ = 0;
  expand(start);
  while (reached_[start.lane] < start.index) {
    if (unexpanded_ == 0) return false;
    const int lane = std::countr_zero(unexpanded_);
    const event& node = *graph_.lane(lane)[expanded_.steps[lane]++];
    if (expanded_[lane] == reached_[lane]) unexpanded_ &= ~lane_bit(lane);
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
  add_fences_within(*fence.hb, fence.lane);
  for (int lane = 0; lane < graph_.lane_count(); ++lane) {
    const std::uint32_t known = lane == fence.lane ? fence.index : (*fence.hb)[lane];
    while (fenced_[lane] < known) {
      const event& before = *graph_.lane(lane)[fenced_.steps[lane]++];
      add_scb_sources_of(before);
      if (before.kind == event_kind::read && is_atomic(before.act)) add_fences_eco_before(before);
    }
  }
}

void psc_checker::add_scb_sources_of(const event& target) {
  reach(target.lane, target.index - 1);
  add_fences_before(*target.prev);

  // po_diffloc;hb;po_diffloc. A thread's start counts as an event of its own, at no location.
  const event& via = *target.elsewhere;
  for (int lane = 0; via.hb != settled_ && lane < graph_.lane_count(); ++lane) {
    const std::uint32_t known = (*via.hb)[lane];
    if (lane == target.lane || known <= reached_[lane]) continue;
    const event& source = *graph_.lane(lane)[known - 1]->elsewhere;
    if (source.lane == lane) reach(lane, source.index);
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
      if (other->lane != read.lane && happens_before(*other, read)) add_source(*other);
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
  if (source.is_sc()) reach(source.lane, source.index);
  add_fences_before(source);
}

void psc_checker::add_fences_before(const event& point) {
  if (graph_.sc_fences() == 0) return;
  reach(point.lane, point.last_sc_fence);
  add_fences_within(*point.hb, point.lane);
}

void psc_checker::add_fences_within(const vector_clock& clock, int except_lane) {
  for (int lane = 0; lane < graph_.lane_count(); ++lane) {
    if (lane == except_lane || clock[lane] <= reached_[lane]) continue;
    reach(lane, graph_.lane(lane)[clock[lane] - 1]->last_sc_fence);
  }
}

void psc_checker::reach(int lane, std::uint32_t index) {
  if (index <= reached_[lane]) return;
  reached_.steps[lane] = index;
  unexpanded_ |= lane_bit(lane);
}

location& psc_checker::visit(location& loc) const {
  if (loc.psc_search != search_) {
    loc.psc_search = search_;
    loc.psc_sources_seen = loc.psc_fences_seen = 0;
  }
  return loc;
}

}  // namespace fencepost::detail::rc11
