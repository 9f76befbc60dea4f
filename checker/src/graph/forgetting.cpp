#include "graph/forgetting.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace fencepost::detail::exact {
namespace {

// An entry that no thread has. It marks the clocks that are in use, while the others are freed.
constexpr std::size_t spare_clock_entry = thread_numbers;
static_assert(spare_clock_entry < std::size_t{4} * vector_clock::max_quads);

void mark_clocks_of(const event& step, std::uint32_t mark) {
  const vector_clock* const released = step.kind == event_kind::write ? step.released : nullptr;
  for (const vector_clock* each :
       {step.hb, step.porf, step.release_fence, step.common_prefix, released}) {
    if (each != nullptr) const_cast<vector_clock*>(each)->steps[spare_clock_entry] = mark;
  }
}

// Accesses of one kind race with the same others, so a thread's last stands for all of them.
class last_accesses {
 public:
  // They must be offered latest first.
  bool is_last(const event& access) {
    const int kind = access.kind == event_kind::write ? 0 : access.is_plain() ? 1 : 2;
    const int lifetime = access.access.rule.may_follow_free ? 1 : 0;
    const int passive = access.kind == event_kind::passive_read ? 1 : 0;
    thread_set& seen = seen_[2 * (kind + (kind == 2 ? passive : 0)) + lifetime];
    return (std::exchange(seen, seen | thread_bit(access.thread)) & thread_bit(access.thread)) == 0;
  }

 private:
  std::array<thread_set, 8> seen_{};
};

}  // namespace

void forgetting::drop_old_events() {
  graph_.has_forgotten_ = true;
  graph_.locations_.skip_old_incarnations(true);
  kept_.assign(graph_.events_.used() + 1, 0);
  kept_[0] = 1;  // the root and the initial writes
  locations_.clear();
  for (const event& step : graph_) {
    if (step.loc == nullptr) continue;
    if (step.loc->number >= is_used_.size()) is_used_.resize(2 * std::size_t{step.loc->number} + 1);
    if (!is_used_[step.loc->number]) locations_.push_back(step.loc);
    is_used_[step.loc->number] = true;
  }
  for (int thread = 0; thread < graph_.thread_count(); ++thread) shorten_list(thread);
  keep_spawns_and_joins();
  for (location* loc : locations_) {
    is_used_[loc->number] = false;
    if (graph_.locations_.is_superseded(*loc) && !is_awaited(*loc)) continue;
    keep_rivals(*loc);
    keep_signals(*loc);
  }
  for (location* loc : locations_) unlink_dropped(*loc);
  free_events();
  for (location* loc : locations_) {
    if (!is_awaited(*loc)) graph_.locations_.free_unused_after(*loc);
  }
  free_clocks();
}

void forgetting::keep(const event& wanted) {
  kept_[wanted.stamp] = 1;
  if (wanted.is_write_half()) kept_[wanted.prev->stamp] = 1;
}

bool forgetting::is_listed(const event& step) const {
  return step.index > graph_.threads_[step.thread].forgotten();
}

// A withdrawn read's location has to stay, although no event of the graph may use it.
bool forgetting::is_awaited(const location& loc) const {
  return std::any_of(
      graph_.withdrawn_.begin(), graph_.withdrawn_.begin() + graph_.thread_count(),
      [&](const event* read) { return read != nullptr && read->loc->address == loc.address; });
}

void forgetting::shorten_list(int thread) {
  event_list& steps = graph_.threads_[thread];
  if (steps.size() == 0) return;
  std::size_t first = steps.size();
  const auto stays = [&](const event& step) {
    return step.stamp + newest_kept >= kept_.size() ||
           step.index + kept_of_each_thread > steps.size() || steps[first]->is_write_half();
  };
  while (first > steps.forgotten() && stays(*steps[first - 1])) --first;
  // A later acquire fence gains what the dropped reads saw.
  vector_clock& unacquired = graph_.unacquired_[thread];
  for (std::size_t at = steps.forgotten(); at < first; ++at) {
    const event& step = *steps[at];
    if (step.first) unacquired = {};
    if (step.is_atomic_read() && !step.acquires() && step.source->released != nullptr) {
      unacquired.assign_join(unacquired, *step.source->released, graph_.quads_);
    }
  }
  steps.forget_first(first);
  for (const event* step : steps.after(0)) {
    keep(*step);
    if (step->source != nullptr) keep(*step->source);
  }
  keep_states_after(*steps.back());
}

// A thread that has arrived at a barrier leaves it by reading the last arrival of its round.
void forgetting::keep_states_after(const event& last) {
  if (last.atomicity != atomicity::internal || last.kind != event_kind::write) return;
  const std::vector<event*>& co = last.loc->co;
  const std::size_t end = std::min<std::size_t>(co.size(), last.co_index + thread_numbers);
  for (std::size_t slot = last.co_index; slot < end; ++slot) keep(*co[slot]);
}

void forgetting::keep_spawns_and_joins() {
  thread_set spawned = 0;
  thread_set joined = 0;
  for (const event* step = &graph_.newest(); step != &graph_.root_; step = step->older) {
    if (step->kind != event_kind::spawn && step->kind != event_kind::join) continue;
    thread_set& seen = step->kind == event_kind::spawn ? spawned : joined;
    if ((step->threads.children & ~seen) != 0) keep(*step);
    seen |= step->threads.children;
  }
}

void forgetting::keep_rivals(const location& loc) {
  last_accesses accesses;
  for (auto each = loc.co.rbegin();; ++each) {
    const event& write = **each;
    for (const event* read = write.readers; read != nullptr; read = read->next_reader) {
      if (read->rmw || !accesses.is_last(*read)) continue;
      keep(*read);
      keep(write);
    }
    if (write.is_plain()) return keep(write);
    if (accesses.is_last(write)) keep(write);
  }
}

// A thread that sleeps on a word wakes by reading the update that cleared its bit.
void forgetting::keep_signals(const location& loc) {
  std::uint64_t seen = 0;
  for (auto each = loc.co.rbegin(); (*each)->atomicity == atomicity::internal; ++each) {
    const event& write = **each;
    const std::uint64_t cleared = write.rmw ? write.prev->value & ~write.value : 0;
    if ((cleared & ~seen) != 0) keep(write);
    seen |= cleared;
  }
}

void forgetting::unlink_dropped(location& loc) {
  std::uint32_t slots = 0;
  for (event* write : loc.co) {
    if (!is_kept(*write)) {
      if (loc.latest_run == write) loc.latest_run = &loc.initial;
      continue;
    }
    write->co_index = slots;
    loc.co[slots++] = write;
    if (!is_kept(*write->plain_base)) write->plain_base = &loc.initial;
    event* last = nullptr;
    for (event* read = write->readers; read != nullptr; read = read->next_reader) {
      if (!is_kept(*read)) continue;
      (last != nullptr ? last->next_reader : write->readers) = read;
      read->prev_reader = std::exchange(last, read);
    }
    (last != nullptr ? last->next_reader : write->readers) = nullptr;
  }
  loc.co.resize(slots);
}

void forgetting::redirect_pointers(event& step) {
  event& root = graph_.root_;
  if (!step.is_write_half() && !is_listed(*step.prev)) step.prev = &root;
  if (!is_kept(*step.prev_other_loc)) step.prev_other_loc = &root;
  if (step.source != nullptr && !is_kept(*step.source)) step.source = &root;
  step.waits_for = nullptr;
}

void forgetting::free_events() {
  event& root = graph_.root_;
  event* newest = &root;
  for (event* step = root.newer; step != &root; step = step->newer) {
    if (!is_kept(*step)) continue;
    redirect_pointers(*step);
    newest->newer = step;
    step->older = std::exchange(newest, step);
  }
  newest->newer = &root;
  root.older = newest;
  for (event* withdrawn : graph_.withdrawn_) {
    if (withdrawn == nullptr || is_kept(*withdrawn->prev_other_loc)) continue;
    withdrawn->prev_other_loc = &root;
  }
  graph_.events_.keep_if([&](const event& step) { return is_kept(step); });
  graph_.size_ = 0;
  for (event* step = root.newer; step != &root; step = step->newer) {
    step->stamp = static_cast<std::uint32_t>(++graph_.size_);
  }
}

// A withdrawn event has only clocks of the event before it.
void forgetting::free_clocks() {
  for (const event& step : graph_) mark_clocks_of(step, 1);
  graph_.clocks_.keep_if([](const vector_clock& each) { return each[spare_clock_entry] != 0; });
  for (const event& step : graph_) mark_clocks_of(step, 0);
}

}  // namespace fencepost::detail::exact
