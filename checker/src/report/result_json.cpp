#include "report/result_json.hpp"

namespace fencepost::detail {
namespace {

using nlohmann::ordered_json;

ordered_json access_json(const trace_step& step, const trace& whole) {
  return {{"location", step.location < 0 ? "" : whole.locations.at(step.location).name},
          {"site", step.site},
          {"order", step.order ? ordered_json(fencepost::to_string(*step.order)) : ordered_json()},
          {"file", step.place.file},
          {"line", step.place.line}};
}

ordered_json overtakes_json(const trace& whole) {
  ordered_json listed = ordered_json::array();
  for (const trace_step& step : whole.steps) {
    if (step.overtakes < 0) continue;
    listed.push_back({{"thread", step.thread},
                      {"write", access_json(step, whole)},
                      {"read", access_json(whole.steps.at(step.overtakes), whole)}});
  }
  return listed;
}

}  // namespace

nlohmann::ordered_json failure_json(const std::optional<failure>& failed) {
  if (!failed) return {};
  return {{"kind", to_string(failed->kind)}, {"message", failed->message},
          {"replay", failed->replay},        {"file", failed->place.file},
          {"line", failed->place.line},      {"overtakes", overtakes_json(failed->trace)}};
}

nlohmann::ordered_json memory_model_json(std::optional<memory_model> used) {
  if (!used) return {};
  return to_string(*used);
}

}  // namespace fencepost::detail
