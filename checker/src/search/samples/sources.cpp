#include "search/samples/sources.hpp"

#include "consistency/coherence.hpp"

namespace fencepost::detail::exact {

void source_picker::begin_run() {
  cuts_.begin_run();
  events_searched_ = 0;
}

// As coherence_floor(), but it stops at a settled write, and after a bounded search.
std::uint32_t source_picker::floor_for(const event& access) const {
  constexpr int most_looks = 48;
  const event& point = *access.prev;
  auto slot = static_cast<std::uint32_t>(access.loc->co.size() - 1);
  for (int looks = 0; slot > 0 && ++looks < most_looks; --slot) {
    const event& write = *access.loc->co[slot];
    if (is_settled(write) || happens_before(write, point)) break;
    for (const event* read = write.readers; read != nullptr; read = read->next_reader) {
      if (++looks >= most_looks || happens_before(*read, point)) return slot;
    }
  }
  return slot;
}

// Most weak behaviours need the oldest write that a thread may see.
std::uint32_t source_picker::draw_slot(std::uint32_t floor, std::uint32_t latest) {
  return random_.one_in(4) ? floor : floor + random_.below(latest - floor + 1);
}

// The axioms may search all that follows the last cut before the write that the access would go
// behind. Rationing that keeps a sample's time linear.
bool source_picker::can_afford_axioms(const event& access, const event& overtaken) {
  constexpr std::uint64_t for_each_event = 2;
  constexpr std::uint64_t to_begin_with = 4096;
  const read_rule& rule = access.access.rule;
  const bool may_be_sc = ((rule.read_mode | rule.update_mode) & mode::seq_cst) != 0;
  if (!may_be_sc && graph_.sc_fences() == 0 && !graph_.has_machine_accesses()) return true;
  const std::uint64_t events = cuts_.events_so_far();
  if (events_searched_ > to_begin_with + for_each_event * events) return false;
  events_searched_ += events - cuts_.before(overtaken).events;
  return true;
}

// The axioms stop at an event's common prefix. That is a cut too, at a step of thread 0.
bool source_picker::allows(event& added, const closed_cuts::cut& since) {
  const vector_clock* const common = added.common_prefix;
  if (since.before[0] >= (*common)[0]) added.common_prefix = &since.before;
  const bool is_allowed = axioms_->allows(added);
  added.common_prefix = common;
  return is_allowed;
}

event* source_picker::older_source(const event& read) {
  const std::vector<event*>& co = read.loc->co;
  const auto latest = static_cast<std::uint32_t>(co.size() - 1);
  if (read.access.rule.updates == update_rule::always && co[latest]->rmw && !random_.one_in(4)) {
    return nullptr;  // it would have to look far back for a write that no update has taken
  }
  const std::uint32_t floor = floor_for(read);
  const std::uint32_t slot = floor != latest ? draw_slot(floor, latest) : latest;
  return slot != latest && can_afford_axioms(read, *co[slot + 1]) ? co[slot] : nullptr;
}

event* source_picker::passed_state(const event& read) const {
  const bool is_signalled = read.waits_by(wait_rule::until_cleared);
  if (!is_signalled && !read.waits_by(wait_rule::until_possible)) return nullptr;
  // These may reach behind the settling, for which graph/forgetting.hpp keeps what they need.
  const event& before = *read.prev;
  const bool follows_own_write = read.atomicity == atomicity::internal &&
                                 before.kind == event_kind::write && before.loc == read.loc;
  const std::uint32_t floor = follows_own_write ? before.co_index
                              : is_signalled    ? 0
                                                : floor_for(read);
  for (std::size_t slot = read.loc->co.size(); slot > floor;) {
    event& write = *read.loc->co[--slot];
    if (!blocks(read, write) && !read.access.writes_after(write.value, 0)) return &write;
    if (is_signalled && (write.value & read.access.expected) != 0) break;
  }
  return nullptr;
}

bool source_picker::try_source(event& read, event& source, std::uint8_t variant) {
  const location& loc = *read.loc;
  const std::uint32_t slot = source.co_index + 1;
  const bool is_latest = slot == loc.co.size();
  if (splits_rmw(loc, slot) && read.access.writes_after(source.value, variant)) return false;
  const bool goes_behind_settling = !is_latest && is_settled(*loc.co[slot]);
  if (goes_behind_settling && read.atomicity != atomicity::internal) return false;
  graph_.read_from(read, source, variant);
  if (is_latest) {
    if (read.rmw) graph_.place(graph_.append_write_half(read), slot);
    return true;
  }
  if (goes_behind_settling) {
    // A passed state. The thread could have read it at the time, and takes its step only now.
    settle();
    return true;
  }
  const closed_cuts::cut& since = cuts_.before(*loc.co[slot]);
  bool is_consistent = allows(read, since);
  if (is_consistent && read.rmw) {
    event& write = graph_.append_write_half(read);
    graph_.place(write, slot);
    is_consistent = allows(write, since);
    if (!is_consistent) graph_.cut_back(read, graph_.clock_mark());
  }
  if (is_consistent) {
    cuts_.drop_after(since);
  } else {
    graph_.clear_source(read);
  }
  return is_consistent;
}

void source_picker::place(event& write, bool may_go_early) {
  const auto last = static_cast<std::uint32_t>(write.loc->co.size());
  // A plain write that had any other way to go would be a data race.
  const std::uint32_t first = may_go_early && !write.is_plain() ? floor_for(write) + 1 : last;
  const std::uint32_t slot = first != last ? draw_slot(first, last) : last;
  if (slot != last && !splits_rmw(*write.loc, slot) &&
      can_afford_axioms(write, *write.loc->co[slot])) {
    const closed_cuts::cut& since = cuts_.before(*write.loc->co[slot]);
    graph_.place(write, slot);
    if (allows(write, since)) return cuts_.drop_after(since);
    graph_.unplace(write);
  }
  graph_.place(write, last);
}

}  // namespace fencepost::detail::exact
