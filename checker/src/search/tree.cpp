#include "search/tree.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "consistency/coherence.hpp"

namespace fencepost::detail::exact {

void exploration_tree::open_frame(event& subject, event* revisited, std::size_t first,
                                  bool has_default) {
  if (first == alternatives_.size() && revisited == nullptr) return;
  frames_.push_back({&subject, revisited, first, first, graph_.clock_mark(), has_default});
}

std::uint8_t exploration_tree::variants_of(const event& read, const event& source) const {
  const bool may_not_fail =
      read.access.rule.updates == update_rule::if_equal_weakly && !may_be_spurious(read);
  return may_not_fail ? 1 : read.access.variants(source.value);
}

// Nothing can revisit a read that chose an old write, so a thread that stopped on one would stay
// stopped in its whole subtree, without ever being a deadlock. Only atomic::wait could be one.
bool exploration_tree::leads_nowhere(const event& read, const event& source, std::uint8_t variant,
                                     spin_test* spins) const {
  if (offers_ == offers::all || read.waits_by(wait_rule::while_equal)) return false;
  if (blocks(read, source)) return true;
  const bool may_foresee = spins != nullptr && (variant != 0 || foresight_ == foresight::all);
  return may_foresee && spins->stops_on(source.value, variant != 0);
}

void exploration_tree::add_read(event& read, spin_test* spins) {
  const std::vector<event*>& co = read.loc->co;
  const std::size_t first = alternatives_.size();
  event& latest = *co.back();
  const std::uint32_t floor = coherence_floor(*read.loc, *read.prev);
  for (std::uint32_t slot = latest.co_index + 1; slot-- > floor;) {
    event& source = *co[slot];
    for (std::uint8_t variant = &source == &latest ? 1 : 0; variant < variants_of(read, source);
         ++variant) {
      if (!leads_nowhere(read, source, variant, spins))
        alternatives_.push_back({&source, 0, variant});
    }
  }
  open_frame(read, nullptr, first, true);
  graph_.read_from(read, latest, 0);
  if (read.rmw) add_write_half(read);
}

void exploration_tree::add_write(event& write) {
  location& loc = *write.loc;
  const auto last = static_cast<std::uint32_t>(loc.co.size());
  // A plain write that had any other way to go would be a data race.
  if (!write.is_plain()) {
    const std::size_t first = alternatives_.size();
    const std::uint32_t floor = coherence_floor(loc, write);
    for (std::uint32_t slot = last - 1; slot > floor; --slot) {
      if (!splits_rmw(loc, slot)) alternatives_.push_back({nullptr, slot, 0});
    }
    list_revisits(write, write);
    open_frame(write, nullptr, first, true);
  }
  graph_.place(write, last);
}

void exploration_tree::add_choice(event& choice) {
  const bool allowed = !choice.choice.is_spurious || may_be_spurious(choice);
  const std::uint32_t count = allowed ? choice.choice.alternatives : 1;
  const std::size_t first = alternatives_.size();
  for (std::uint32_t value = 1; value < count; ++value) {
    alternatives_.push_back({nullptr, value, 0});
  }
  open_frame(choice, nullptr, first, true);
}

// If another read-modify-write has the same source, the write has no slot. Its revisits are then
// how the two change places.
bool exploration_tree::add_write_half(event& read) {
  event& write = graph_.append_write_half(read);
  const std::uint32_t slot = read.source->co_index + 1;
  const bool has_slot = !splits_rmw(*write.loc, slot);
  const std::size_t first = alternatives_.size();
  list_revisits(write, has_slot ? write : *write.loc->co[slot]);
  open_frame(write, nullptr, first, has_slot);
  if (!has_slot) return false;
  graph_.place(write, slot);
  return allows(write);
}

// The write is not yet in coherence order. Only a revisit that deletes the obstacle, the write that
// has its slot, can give it one; with none in its way, it is its own obstacle.
void exploration_tree::list_revisits(const event& write, const event& obstacle) {
  // A read whose source is older than a write in the new one's prefix cannot be maximal.
  std::uint32_t oldest = write.stamp;
  for (auto source = write.loc->co.rbegin();; ++source) {
    for (const event* read = (*source)->readers; read != nullptr; read = read->next_reader) {
      if (read->kind == event_kind::read && !read->non_maximal && !in_porf_prefix(*read, write)) {
        oldest = std::min(oldest, read->stamp);
      }
    }
    if (in_porf_prefix(**source, write)) break;
  }
  for (event* checked = write.older; checked->stamp >= oldest; checked = checked->older) {
    if (in_porf_prefix(*checked, write)) continue;
    if (!is_maximal(*checked, write)) return;
    if (checked->stamp < obstacle.stamp && checked->kind == event_kind::read &&
        checked->loc == write.loc) {
      alternatives_.push_back({checked, 0, 0});
    }
  }
}

// Whether the event took its default, among the events older than it and those in the write's
// prefix.
bool exploration_tree::is_maximal(const event& checked, const event& write) const {
  if (checked.non_maximal || checked.revisitor) return false;
  if (checked.loc == nullptr || checked.kind == event_kind::passive_read) return true;
  const auto visible = [&](const event& other) {
    return other.stamp <= checked.stamp || in_porf_prefix(other, write);
  };
  const event& latest = checked.kind == event_kind::read ? *checked.source : checked;
  if (!visible(latest)) return false;
  const std::vector<event*>& co = checked.loc->co;
  for (std::size_t slot = latest.co_index + 1; slot < co.size(); ++slot) {
    if (visible(*co[slot])) return false;
    // Callers go from newer events to older, so that one is maximal, and it can see more.
    if (co[slot]->stamp < write.stamp) break;
  }
  return true;
}

[[gnu::flatten]] bool exploration_tree::advance() {
  while (backtrack()) {
    if (take_next()) return true;
  }
  return false;
}

bool exploration_tree::is_first_with_prefix_of(const event& write, const event& newest) const {
  for (const event* checked = &newest; !graph_.is_frozen(*checked); checked = checked->older) {
    // A spawn with no other thread running follows all the events before it.
    if (checked->hb == write.common_prefix && checked->kind == event_kind::spawn) break;
    if (!in_porf_prefix(*checked, write) && !is_maximal(*checked, write)) return false;
  }
  return true;
}

bool exploration_tree::backtrack() {
  while (!frames_.empty() && frames_.back().next == alternatives_.size()) close_frame();
  return !frames_.empty();
}

bool exploration_tree::take_next() {
  last_branch_depth_ = frames_.size();
  frame& top = frames_.back();
  if (constexpr std::uint64_t period = 61; ++moves_ % period == 0) {
    branchings_[{top.subject->where.file, top.subject->where.line, top.subject->op}] += period;
  }
  return take(top, alternatives_[top.next++]);
}

bool exploration_tree::take_first(std::size_t index) {
  const std::size_t first = frames_.back().first;
  std::swap(alternatives_[first], alternatives_[first + index]);
  return take_next();
}

exploration_tree::branching exploration_tree::branching_at(std::size_t level) const {
  const frame& own = frames_[level];
  const std::size_t end =
      level + 1 < frames_.size() ? frames_[level + 1].first : alternatives_.size();
  return {end - own.first, own.next - own.first, own.has_default};
}

double exploration_tree::fraction_done() const {
  double done = 0;
  double share = 1;
  for (std::size_t level = 0; level < frames_.size(); ++level) {
    const branching here = branching_at(level);
    const std::size_t begun = here.taken + (here.has_default ? 1 : 0);
    share /= static_cast<double>(std::max<std::size_t>(here.branches(), 1));
    if (begun > 1) done += share * static_cast<double>(begun - 1);
  }
  return done;
}

void exploration_tree::cut_to(std::size_t depth) {
  while (frames_.size() > depth) close_frame();
}

void exploration_tree::restart(offers wanted) {
  cut_to(0);
  graph_.clear();
  changed_.clear();
  offers_ = wanted;
}

[[gnu::noinline]] bool exploration_tree::redirect(event& newest, departure wanted) {
  if (wanted == departure{}) return true;
  if (!frames_.empty() && frames_.back().subject->stamp > newest.stamp) close_frame();
  if (frames_.empty() || frames_.back().subject != &newest) return false;
  graph_.cut_back(newest, graph_.clock_mark());
  for (std::size_t i = frames_.back().first; i < alternatives_.size(); ++i) {
    const alternative each = alternatives_[i];
    std::size_t back = each.slot;
    if (newest.kind == event_kind::read) back = newest.loc->co.size() - 1 - each.target->co_index;
    if (newest.kind == event_kind::write) {
      back = each.target != nullptr ? 0 : newest.co_index - back;
    }
    if (back == wanted.distance && each.variant == wanted.variant)
      return take(frames_.back(), each);
  }
  return false;
}

// Returns whether the graph is consistent. It may push frames, so `top` is not used after that.
bool exploration_tree::take(const frame& top, alternative taken) {
  event& subject = *top.subject;
  graph_.cut_back(subject, top.clock_mark);
  changed_.clear();
  if (top.retracted != nullptr) {
    graph_.unlink(*top.retracted);
    changed_.push_back(&subject);
    return true;
  }
  if (subject.kind == event_kind::choice) {
    subject.value = taken.slot;
    subject.spurious = subject.choice.is_spurious;
    subject.non_maximal = true;
    return true;
  }
  changed_.push_back(&subject);
  if (subject.kind == event_kind::read) {
    graph_.forget_source(subject);
    graph_.read_from(subject, *taken.target, taken.variant);
    subject.non_maximal = true;
    if (!allows(subject)) return false;
    if (!subject.rmw) return true;
    if (!add_write_half(subject)) return false;
    changed_.push_back(&graph_.newest());
    return true;
  }
  if (top.revisited != nullptr) return take_revisit(subject, *top.revisited, taken);
  if (graph_.is_placed(subject)) graph_.unplace(subject);
  if (taken.target != nullptr) {
    begin_revisit(subject, *taken.target);
    return false;
  }
  graph_.place(subject, taken.slot);
  return allows(subject);
}

// Keeps the events up to the read and those in the write's prefix, and leaves the read with no
// source.
void exploration_tree::begin_revisit(event& write, event& read) {
  revisits_.push_back({hidden_.size(), read, read.hb, read.porf});
  graph_.forget_source(read);
  for (event* newer = write.older; newer != &read; newer = newer->older) {
    if (in_porf_prefix(*newer, write)) continue;
    graph_.unlink(*newer);
    hidden_.push_back(newer);
  }
  write.revisitor = true;

  const location& loc = *write.loc;
  std::uint32_t lowest = coherence_floor(loc, *read.prev) + 1;
  auto highest = static_cast<std::uint32_t>(loc.co.size());
  if (write.rmw) {
    highest = write.prev->source->co_index + 1;
    lowest = std::max(lowest, highest);
  } else {
    lowest = std::max(lowest, coherence_floor(loc, write) + 1);
  }
  const std::size_t first = alternatives_.size();
  for (std::uint32_t slot = highest; slot >= lowest; --slot) {
    if (splits_rmw(loc, slot)) continue;
    for (std::uint8_t variant = 0; variant < variants_of(read, write); ++variant) {
      alternatives_.push_back({nullptr, slot, variant});
    }
  }
  open_frame(write, &read, first, false);
}

bool exploration_tree::take_revisit(event& write, event& read, alternative taken) {
  if (graph_.is_placed(write)) {
    graph_.forget_source(read);
    graph_.unplace(write);
  }
  graph_.place(write, taken.slot);
  graph_.read_from(read, write, taken.variant);
  read.non_maximal = taken.variant != 0;
  if (!allows(write) || !allows(read)) return false;
  if (is_blocked(read) && retract(read)) return false;
  changed_.push_back(&read);
  if (read.rmw) {
    if (!add_write_half(read)) return false;
    changed_.push_back(&graph_.newest());
  }
  // Revisits may have followed one another with no consistent graph between them.
  for (const event* later = &write; later->rmw && later->prev->source->stamp + 1 == later->stamp;) {
    changed_.push_back(later->prev->source);
    later = later->prev->source;
  }
  return true;
}

// The read cannot simply win again, since no revisit deletes a write that has itself revisited.
bool exploration_tree::retract(event& read) {
  if (!retracts_ || revisits_.empty() || read.non_maximal) return false;
  event& write = *read.source;
  // An update that changes nothing has a write half, whose own revisits would show nothing either.
  const bool has_frame_above = read.rmw && frames_.back().subject == read.successor;
  const frame& revisit = frames_[frames_.size() - (has_frame_above ? 2 : 1)];
  if (revisit.revisited != &read || !write.rmw || !revisits_.back().choice.rmw ||
      &graph_.newest() != (read.rmw ? read.successor : &write)) {
    return false;
  }
  if (has_frame_above) frames_.back().next = alternatives_.size();
  alternatives_.push_back({});
  open_frame(write, nullptr, alternatives_.size() - 1, false);
  frames_.back().retracted = &read;
  return true;
}

void exploration_tree::close_frame() {
  const frame top = frames_.back();
  frames_.pop_back();
  if (top.retracted != nullptr && top.next != top.first) {
    graph_.cut_back(*top.subject, top.clock_mark);
    graph_.relink(*top.retracted);
  }
  alternatives_.resize(top.first);
  if (top.revisited == nullptr) return;

  event& write = *top.subject;
  event& read = *top.revisited;
  graph_.cut_back(write, top.clock_mark);
  if (graph_.is_placed(write)) {
    graph_.forget_source(read);
    graph_.unplace(write);
  }
  write.revisitor = false;
  const revisit_record& before = revisits_.back();
  static_cast<decision&>(read) = before.choice;
  read.hb = before.hb;
  read.porf = before.porf;
  for (; hidden_.size() > before.hidden_mark; hidden_.pop_back()) graph_.relink(*hidden_.back());
  graph_.restore_source(read);
  revisits_.pop_back();
}

}  // namespace fencepost::detail::exact
