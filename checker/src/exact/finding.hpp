// What went wrong in a run, before it is put into words.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include <fencepost/result.hpp>

#include "exact/front_end.hpp"
#include "graph/event.hpp"
#include "runtime/step_note.hpp"

namespace fencepost::detail::exact {

// A plain access that a front end checked for itself, and that the graph does not hold.
struct unrecorded_access {
  position before;  // its thread's next event
  bool writes;
  const void* address;
  place where;
  step_note note{};
};

using cited_access = std::variant<std::monostate, const event*, unrecorded_access>;

inline position position_of(const cited_access& cited) {
  const auto* unrecorded = std::get_if<unrecorded_access>(&cited);
  return unrecorded != nullptr ? unrecorded->before : *std::get<const event*>(cited);
}

struct waiter {
  int thread;
  const event* at;  // the lock or wait, or the last read of a spin; may be null for a spin
  bool spinning;
  place where;
};

struct finding {
  failure_kind kind = failure_kind::check;
  int thread = 0;
  std::string summary{};  // empty where the members below say it all
  source_place where{};
  cited_access access{};        // of a race or a use after destruction
  cited_access other{};         // what it conflicts with, or nothing for a free()
  const event* link = nullptr;  // of a race: the read that should have synchronised the two
  race_advice advice{};
  std::vector<waiter> waiters{};
  const void* subject = nullptr;  // whose name goes in the summary, in place of {}
  step_note note{};               // of the thread, when it failed
  bool repeatable = true;         // running the execution again would show it again
};

}  // namespace fencepost::detail::exact
