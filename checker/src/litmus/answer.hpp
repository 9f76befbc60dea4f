// Searches a litmus test's executions, and answers its question.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <fencepost/vocabulary.hpp>

#include "litmus/syntax/test.hpp"

namespace fencepost::litmus {

inline constexpr int max_unroll = 1000;

struct run_options {
  fencepost::engine engine = engine::rc11;
  double time_limit = 0;  // seconds, or 0 for none
  int unroll = 2;         // how often a loop's body may run; herd7 has the same default
  // For the rc11 engine. The default is herd7's, so that the answers can be compared.
  fencepost::memory_model memory_model = memory_model::rc11;
};

// How a search ended. After any but the first, the states and the counts are those found so far.
enum class ending : std::uint8_t { exhausted, data_race, loop_limit, stopped };

struct answer {
  fencepost::engine engine = engine::rc11;
  std::optional<fencepost::memory_model> memory_model{};  // empty for Relacy
  litmus::ending ending = ending::stopped;
  std::string reason{};                   // why the search was not exhausted
  std::set<std::vector<value>> states{};  // each gives the values of test::shown
  // Executions that pass the filter, by whether the condition's proposition holds in them.
  std::uint64_t satisfying = 0;
  std::uint64_t refuting = 0;
  std::optional<bool> load_buffering_race{};  // empty if the engine does not look for them
  double seconds = 0;

  // A race settles a test, whose behaviour is then undefined.
  bool conclusive() const { return ending == ending::exhausted || ending == ending::data_race; }

  // "Never", "Sometimes" or "Always"; "Unknown" if executions that were not seen could change it.
  std::string_view observation() const;
};

// `file` is the name that places carry. Throws bad_test if an execution has no meaning, as after a
// division by zero.
answer run(const test& asked, const std::string& file, const run_options& options = {});

}  // namespace fencepost::litmus
