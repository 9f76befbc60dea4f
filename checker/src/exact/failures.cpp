#include "exact/failures.hpp"

#include <utility>

#include "analysis/races.hpp"
#include "runtime/model_memory.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::exact {

// The stack leads to the user's line when the place is only a code address.
source_place failure_log::place_of_call(place where, bool by_stack) const {
  source_place found = by_stack && where.file == nullptr ? describe_caller() : source_place{};
  return found.file.empty() ? describe(where) : found;
}

// A statistic that both threads happen to count is not how they were meant to synchronise.
const event* failure_log::broken_link(const position& earlier, const event& later,
                                      int thread) const {
  return find_broken_link(scheduler_.events(), earlier, later, thread,
                          [&](const event& read) { return notes_.find(read).result_unused; });
}

template <class Note>
void failure_log::raise(Note note) {
  if (are(errors::ignored) || has_deferred_) return;
  const ordinary_heap scope;
  note();
  // A crash with no place has damaged its stack.
  if (finding_.kind != failure_kind::crash || !finding_.where.file.empty()) {
    finding_.note = state_.note(scheduler_.current().number, occasion::failure);
  }
  if (are(errors::reported)) scheduler_.end_run(run_end::failed);
  has_deferred_ = true;
}

[[gnu::cold, gnu::noinline]] void failure_log::fail_and_go_on(failure_kind kind,
                                                              std::string_view summary, place where,
                                                              const void* subject) {
  raise([&] {
    const bool crashed = kind == failure_kind::crash;
    const bool unwound = kind == failure_kind::leak || kind == failure_kind::exception;
    finding_ = {.kind = kind,
                .thread = scheduler_.current().number,
                .summary = std::string(summary),
                .where = place_of_call(where, (state_.is_describing() || crashed) && !unwound),
                .subject = subject};
  });
}

[[gnu::noinline]] void failure_log::check_allocated(const void* address, place where) {
  if (!model_memory::is_unallocated(address)) return;
  fail_and_go_on(failure_kind::data_race, "a thread uses a block before it has been allocated",
                 where);
}

void failure_log::fail(failure_kind kind, std::string_view summary, place where) {
  fail_and_go_on(kind, summary, where);
  stop_thread();
}

[[gnu::cold, gnu::noinline]] void failure_log::give_up(std::string_view reason) {
  if (are(errors::ignored)) stop_thread();
  model_memory::enter(nullptr);
  reason_ = reason;
  scheduler_.end_run(run_end::given_up);
}

[[gnu::cold, gnu::noinline]] void failure_log::diverged(place where) {
  raise([&] {
    note_nondeterminism(scheduler_.current().number);
    finding_.where = place_of_call(where, state_.is_describing());
  });
  stop_thread();
}

[[gnu::cold, gnu::noinline]] void failure_log::conflict(const event& access, const event* other) {
  raise([&] { note_conflict(access, other); });
}

// `access` is the current thread's last step, or comes straight after it.
[[gnu::cold, gnu::noinline]] void failure_log::race(const cited_access& access,
                                                    const cited_access& other, race_advice advice) {
  raise([&] {
    const model_thread& me = scheduler_.current();
    finding_ = {.kind = failure_kind::data_race,
                .thread = me.number,
                .access = access,
                .other = other,
                .link = broken_link(position_of(other), *me.last, me.number),
                .advice = std::move(advice)};
  });
}

[[gnu::cold, gnu::noinline]] void failure_log::use_after_free(const cited_access& access) {
  raise([&] {
    finding_ = {.kind = failure_kind::use_after_destroy,
                .thread = scheduler_.current().number,
                .access = access};
  });
}

[[gnu::cold, gnu::noinline]] void failure_log::race_with_free(const cited_access& access,
                                                              place where) {
  raise([&] {
    finding_ = {.kind = failure_kind::data_race,
                .thread = scheduler_.current().number,
                .where = state_.is_describing() ? describe_caller() : describe(where),
                .access = access};
  });
}

[[gnu::cold, gnu::noinline]] void failure_log::note_conflict(const event& access,
                                                             const event* other) {
  finding_ = {.kind = failure_kind::use_after_destroy, .thread = access.thread, .access = &access};
  if (other == nullptr) return;
  finding_.other = other;
  if (happens_before(*other, access)) return;
  finding_.kind = failure_kind::data_race;
  finding_.link = broken_link(*other, access, access.thread);
}

[[gnu::cold, gnu::noinline]] void failure_log::note_endless_wait() {
  finding_ = {.kind = failure_kind::deadlock, .thread = *each_thread(scheduler_.blocked())};
  for (const int number : each_thread(scheduler_.blocked())) {
    const model_thread& stuck = scheduler_.thread(number);
    const thread_wait& wait = scheduler_.waits()[number];
    const bool spinning = wait.why == waiting::spinning;
    if (spinning && finding_.kind != failure_kind::livelock) {
      finding_.kind = failure_kind::livelock;
      finding_.thread = number;
      finding_.where = describe(wait.where);
    }
    const bool stepped = !spinning || stuck.steps_taken() > wait.mark;
    finding_.waiters.push_back({number, stepped ? stuck.last : nullptr, spinning, wait.where});
  }
}

[[gnu::cold, gnu::noinline]] void failure_log::note_nondeterminism(int thread) {
  finding_ = {.kind = failure_kind::misuse,
              .thread = thread,
              .summary =
                  "the model is not deterministic: it did something else when it ran again on the "
                  "same values. Look for a mutable static, a captured variable, a random number or "
                  "the real time",
              .repeatable = false};
}

}  // namespace fencepost::detail::exact
