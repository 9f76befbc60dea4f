// The ways in which a run goes wrong, and the record of the last one.
#pragma once

#include <string>
#include <string_view>

#include "exact/finding.hpp"
#include "exact/scheduler.hpp"
#include "runtime/model_state.hpp"

namespace fencepost::detail::exact {

class failure_log {
 public:
  failure_log(const graph& searched, scheduler& threads, const model_state& state)
      : graph_(searched), scheduler_(threads), state_(state) {}

  // These end the run from one of its threads.
  [[noreturn]] void fail(failure_kind kind, std::string_view summary, place where);
  [[noreturn]] void give_up(std::string_view reason);
  // The thread did not do what the graph says that it did.
  [[noreturn]] void diverged(place where);
  // With no `other`, the access lies in a freed block.
  [[noreturn]] void conflict(const event& access, const event* other);
  [[noreturn]] void race(const cited_access& access, const cited_access& other);
  [[noreturn]] void use_after_free(const cited_access& access);
  [[noreturn]] void race_with_free(const cited_access& access, place where);

  // These only record, between runs.
  void note_conflict(const event& access, const event* other);
  void note_endless_wait();
  void note_nondeterminism(int thread);

  const finding& last() const { return finding_; }
  const std::string& reason_given_up() const { return reason_; }

 private:
  source_place place_of_call(place where, bool by_stack) const;

  const graph& graph_;
  scheduler& scheduler_;
  const model_state& state_;
  finding finding_;
  std::string reason_;
};

}  // namespace fencepost::detail::exact
