#include "consistency/x86_tso.hpp"

#include "support/thread_set.hpp"

namespace fencepost::detail::exact {
namespace {

// A pair in program order is preserved if the first begins, and the second ends, one of these.
constexpr unsigned anything_to_store = 1;
constexpr unsigned load_to_anything = 2;
constexpr unsigned store_to_release = 4;
constexpr unsigned acquire_to_load = 8;

// A store to a piece of a word reads it first, which is no load and does not acquire.
bool is_machine_load(const event& step) {
  return step.kind == event_kind::read && step.access.rule.is_machine && step.acquires();
}

bool is_machine_store(const event& step) {
  return step.kind == event_kind::write && step.access.rule.is_machine;
}

// What empties the store buffer on x86-64, and what no compiler moves an access across.
bool is_full_barrier(const event& step) {
  switch (step.kind) {
    case event_kind::spawn:
    case event_kind::finish:
    case event_kind::join:
      return true;
    case event_kind::fence:
    case event_kind::write:
      return step.is_sc();
    case event_kind::read:
      return step.is_sc() && step.access.rule.updates != update_rule::never;
    default:
      return false;
  }
}

unsigned orders_begun_by(const event& step) {
  const bool acquires = is_full_barrier(step) || (step.kind == event_kind::read && step.acquires());
  return anything_to_store | (is_machine_load(step) ? load_to_anything : 0) |
         (is_machine_store(step) ? store_to_release : 0) | (acquires ? acquire_to_load : 0);
}

unsigned orders_ended_by(const event& step) {
  const bool releases =
      is_full_barrier(step) || (step.kind == event_kind::write && step.releases());
  return (is_machine_store(step) ? anything_to_store : 0) | load_to_anything |
         (releases ? store_to_release : 0) | (is_machine_load(step) ? acquire_to_load : 0);
}

}  // namespace

bool x86_tso_axiom::is_on_cycle(const event& start) {
  ++search_;
  offered_ = {};
  for (int thread = 0; thread < graph_.thread_count(); ++thread) {
    const std::size_t needed = graph_.events_of(thread).after(0).size() + 1;
    if (reached_in_[thread].size() < needed) reached_in_[thread].resize(2 * needed);
  }
  unexpanded_.assign(1, &start);
  while (!unexpanded_.empty() && reached_in(start) != search_) {
    const event& from = *unexpanded_.back();
    unexpanded_.pop_back();
    follow_communication(from);
    follow_program_order(orders_begun_by(from), from.thread, from.index);
    follow_threads(from);
  }
  return reached_in(start) == search_;
}

void x86_tso_axiom::reach(const event& next) {
  if (std::exchange(reached_in(next), search_) != search_) {
    unexpanded_.push_back(&next);
  }
}

void x86_tso_axiom::follow_communication(const event& from) {
  const bool writes = from.kind == event_kind::write && graph_.is_placed(from);
  if (!writes && from.kind != event_kind::read) return;
  const std::size_t later = (writes ? from : *from.source).co_index + 1;
  if (later < from.loc->co.size()) reach(*from.loc->co[later]);
  // A thread can read its own store from the store buffer, before any other sees it.
  for (const event* read = writes ? from.readers : nullptr; read != nullptr;
       read = read->next_reader) {
    if (read->kind == event_kind::read && read->thread != from.thread) reach(*read);
  }
}

void x86_tso_axiom::follow_program_order(unsigned kinds, int thread, std::uint32_t after) {
  const event_list& steps = graph_.events_of(thread);
  for (int kind = 0; kind < order_kinds; ++kind) {
    if ((kinds >> kind & 1) == 0) continue;
    for (std::uint32_t& offered = offered_[kind].steps[thread]; after + offered < steps.size();) {
      const event& later = *steps[steps.size() - ++offered];
      if ((orders_ended_by(later) >> kind & 1) != 0) reach(later);
    }
  }
}

void x86_tso_axiom::follow_threads(const event& from) {
  if (from.kind == event_kind::spawn) {
    for (const int child : each_thread(from.threads.children)) {
      follow_program_order(orders_begun_by(from), child, (*from.hb)[child]);
    }
  }
  if (from.kind != event_kind::finish) return;
  for (const event* later = from.newer; later->index != 0; later = later->newer) {
    if (later->kind == event_kind::join && happens_before(from, *later)) return reach(*later);
  }
}

}  // namespace fencepost::detail::exact
