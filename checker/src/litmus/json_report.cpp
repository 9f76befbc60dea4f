#include "litmus/json_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "litmus/report.hpp"
#include "report/result_json.hpp"

namespace fencepost::litmus {
namespace {

using json = nlohmann::ordered_json;

// Bytes that are not UTF-8 become U+FFFD.
std::string entry_line(const json& entry) {
  return "\n  " + entry.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace

void json_report::add(const std::string& file, const test& asked, const answer& found) {
  tests_.push_back(
      entry_line({{"file", file},
                  {"name", asked.name},
                  {"engine", to_string(found.engine)},
                  {"memory_model", detail::memory_model_json(found.memory_model)},
                  {"states", state_lines(asked, found)},
                  {"observation", found.observation()},
                  {"race", found.ending == ending::data_race},
                  {"executions", found.satisfying + found.refuting},
                  {"load_buffering_race",
                   found.load_buffering_race ? json(*found.load_buffering_race) : json()},
                  {"complete", found.ending == ending::exhausted},
                  {"notes", caveats(found)}}));
}

void json_report::add(const std::string& file, const bad_test& error) {
  errors_.push_back(
      entry_line({{"file", file}, {"line", error.line()}, {"message", error.what()}}));
}

std::string json_report::text() const {
  return fmt::format("{{\"format\": 1, \"tests\": [{}],\n\"errors\": [{}]}}\n",
                     fmt::join(tests_, ","), fmt::join(errors_, ","));
}

}  // namespace fencepost::litmus
