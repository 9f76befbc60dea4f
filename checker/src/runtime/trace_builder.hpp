// Spells an execution's locations and values, the same way for every engine.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include <fencepost/checked/operation.hpp>
#include <fencepost/trace.hpp>

namespace fencepost::detail {

// For trace_step::reads_from: a write from before the first step of a long sample's trace.
inline constexpr int source_not_shown = -2;

class trace_builder {
 public:
  explicit trace_builder(const std::map<const void*, std::string>& labels) : labels_(labels) {}

  // The index of the location at this address, which is added when first asked for.
  int location(const void* address, object_kind object, value_type type);
  std::string value(std::uint64_t bits, value_type type);
  // Returns the step's index. Adding a construction notes where its location was created.
  int add(trace_step step);

  trace& built() { return trace_; }

 private:
  const std::map<const void*, std::string>& labels_;
  std::map<const void*, int> locations_;
  std::map<std::uint64_t, std::size_t> pointers_;
  std::map<char, int> unlabelled_;
  trace trace_;
};

// "fetch_add", "exchange", "CAS", "load" and so on.
const char* name_of(atomic_kind kind);

}  // namespace fencepost::detail
