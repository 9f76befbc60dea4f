// Spells an execution's locations, values and calls, the same way for every engine.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include <fencepost/checked/operation.hpp>
#include <fencepost/trace.hpp>

#include "runtime/model_state.hpp"

namespace fencepost::detail {

// For trace_step::reads_from: a write from before the first step of a long sample's trace.
inline constexpr int source_not_shown = -2;

namespace names {
class object_names;
struct data_type;
}  // namespace names

// What a step accesses.
struct traced_access {
  const void* address;
  object_kind object;
  value_type type;
  step_note note;
};

// Use it inside on_large_stack(), before the model runs again.
class trace_builder {
 public:
  explicit trace_builder(model_state& state);
  ~trace_builder();

  // Call this for each value before anything is spelled: a pointer tells its target's type.
  void learn_from(const traced_access& access, std::uint64_t bits);

  // The index of its location, which is added when first asked for.
  int location(const traced_access& access);
  // Of the access whose location was last asked for.
  std::string value(std::uint64_t bits);
  // Gives the step its place and its calls.
  void locate(trace_step& step, place where, step_note note);
  int calls(step_note note);
  // Returns the step's index. Adding a construction notes where its location was created.
  int add(trace_step step);

  trace& built() { return trace_; }

 private:
  std::string pointer(std::uint64_t bits);

  model_state& state_;
  std::unique_ptr<names::object_names> names_;
  std::map<std::pair<const void*, std::string>, int> locations_;
  std::map<int, int> calls_;  // by their index in the journal
  traced_access last_{};
  const names::data_type* last_type_ = nullptr;
  trace trace_;
};

// "fetch_add", "exchange", "CAS", "load" and so on.
const char* name_of(atomic_kind kind);

}  // namespace fencepost::detail
