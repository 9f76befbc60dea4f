// The checker's enumerations, and how reports spell them.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

namespace fencepost {

enum class engine : std::uint8_t { rc11, relacy };

// Which executions the rc11 engine takes to be possible. docs/verdicts.md defines them.
enum class memory_model : std::uint8_t {
  rc11,     // no store overtakes an earlier load in a cycle
  rc11_lb,  // it may, unless an order or a dependency holds it back
};

enum class verdict : std::uint8_t {
  exhausted,   // every execution that the engine can produce, within the model's bounds
  bounded,     // every one within a preemption bound
  sampled,     // some, chosen at random
  failed,      // a counterexample
  incomplete,  // a limit ended the search
  vacuous,     // no execution completed, or a label in .must_reach was never reached
  skipped,     // the model is not for this engine
};

enum class failure_kind : std::uint8_t {
  check,
  data_race,
  use_after_destroy,
  leak,
  deadlock,
  livelock,
  exception,
  crash,
  misuse,
  uninitialised,
};

// What a site's order applies to, which decides the orders that are legal there. The failure order
// of a CAS is a load's.
enum class access_kind : std::uint8_t { load, store, rmw, fence };

std::string_view to_string(engine value);
std::string_view to_string(memory_model value);  // "rc11-lb"
std::string_view to_string(verdict value);
std::string_view to_string(failure_kind value);  // "data-race"
std::string_view to_string(access_kind value);
std::string_view to_string(std::memory_order value);  // "acq_rel"; consume is spelled "acquire"

// The inverse of to_string, for each of the six types above.
template <class Enumeration>
std::optional<Enumeration> from_string(std::string_view text);

bool is_legal(std::memory_order order, access_kind access);

}  // namespace fencepost
