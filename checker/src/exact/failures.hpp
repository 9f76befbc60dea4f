// The ways in which a run goes wrong, and the record of the last one.
#pragma once

#include <string>
#include <string_view>

#include "exact/finding.hpp"
#include "exact/scheduler.hpp"
#include "exact/step_notes.hpp"
#include "runtime/model_state.hpp"

namespace fencepost::detail::exact {

class failure_log {
 public:
  failure_log(scheduler& threads, model_state& state) : scheduler_(threads), state_(state) {}

  void begin_run(errors treated) {
    errors_ = treated;
    has_deferred_ = false;
    notes_.clear();
  }
  bool are(errors treated) const { return errors_ == treated; }
  bool has_deferred() const { return has_deferred_; }

  // The rest is for the current thread. While errors are reported, each ends the run. Otherwise
  // these stop just the thread.
  [[noreturn]] void fail(failure_kind kind, std::string_view summary, place where);
  [[noreturn]] void give_up(std::string_view reason);
  // The thread did not do what the graph says that it did.
  [[noreturn]] void diverged(place where);
  [[noreturn]] void stop_thread() { scheduler_.block({waiting::discarded}); }

  // And these return.
  // The summary of a failure that has a `subject` has {} where its name goes.
  void fail_and_go_on(failure_kind kind, std::string_view summary, place where,
                      const void* subject = nullptr);
  // A pointer can come round a cycle before its block has been allocated.
  void check_allocated(const void* address, place where);
  // With no `other`, the access lies in a freed block.
  void conflict(const event& access, const event* other);
  void race(const cited_access& access, const cited_access& other, race_advice advice);
  void use_after_free(const cited_access& access);
  void race_with_free(const cited_access& access, place where);

  // These only record, between runs.
  void note_conflict(const event& access, const event* other);
  void note_endless_wait();
  void note_nondeterminism(int thread);

  step_notes& notes() { return notes_; }
  const finding& last() const { return finding_; }
  const std::string& reason_given_up() const { return reason_; }

 private:
  template <class Note>
  void raise(Note note);
  const event* broken_link(const position& earlier, const event& later, int thread) const;
  source_place place_of_call(place where, bool by_stack) const;

  scheduler& scheduler_;
  model_state& state_;
  step_notes notes_;
  errors errors_ = errors::reported;
  bool has_deferred_ = false;
  finding finding_;
  std::string reason_;
};

}  // namespace fencepost::detail::exact
