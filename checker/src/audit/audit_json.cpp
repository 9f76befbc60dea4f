#include <nlohmann/json.hpp>

#include "audit/wording.hpp"
#include "report/result_json.hpp"

namespace fencepost::audit {
namespace {

using detail::failure_json;
using json = nlohmann::ordered_json;

constexpr const char* json_caveat = "This answer is only as strong as the models.";

// Bytes that are not UTF-8 become U+FFFD.
std::string dump(const json& value) {
  return value.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

json text_or_null(const std::string& text) { return text.empty() ? json() : json(text); }

json races_json(const std::set<load_buffering_race>& races) {
  json listed = json::array();
  for (const auto& [read, write] : races) listed.push_back({{"read", read}, {"write", write}});
  return listed;
}

json weakening_json(const weakening& tried) {
  return {{"order", fencepost::to_string(tried.order)},
          {"outcome", to_string(tried.outcome)},
          {"model", text_or_null(tried.model)},
          {"failure", failure_json(tried.counterexample)},
          {"load_buffering_races", races_json(tried.added_races)},
          {"reason", text_or_null(tried.reason)}};
}

json site_json(const audited_site& audited) {
  json weakenings = json::array();
  for (const weakening& each : audited.weakenings) weakenings.push_back(weakening_json(each));
  json models = json::array();
  for (const auto& [name, count] : audited.executions) {
    models.push_back({{"name", name}, {"executions", count}});
  }
  return {{"name", audited.name},
          {"order", fencepost::to_string(audited.key.order)},
          {"status", to_string(audited.status)},
          {"weakest", audited.weakest ? json(fencepost::to_string(*audited.weakest)) : json()},
          {"weakenings", weakenings},
          {"reason", text_or_null(audited.reason)},
          {"access", audited.passed ? json(to_string(audited.key.access)) : json()},
          {"file", text_or_null(audited.place.file)},
          {"line", audited.place.file.empty() ? json() : json(audited.place.line)},
          {"in_parallel", audited.in_parallel},
          {"models", models},
          {"releases_to", audited.releases_to},
          {"acquires_from", audited.acquires_from}};
}

json models_json(const std::vector<surveyed_model>& models) {
  json listed = json::array();
  for (const surveyed_model& each : models) {
    listed.push_back({{"name", each.name()},
                      {"memory_model", detail::memory_model_json(each.found.memory_model)},
                      {"assumptions", each.found.assumptions},
                      {"verdict", to_string(each.found.verdict)},
                      {"message", each.found.message},
                      {"memory", each.found.memory},
                      {"executions", each.found.executions},
                      {"load_buffering_races", races_json(each.found.load_buffering_races)},
                      {"failure", failure_json(each.found.failure)}});
  }
  return listed;
}

json advice_json(const advice& given) {
  json changes = json::array();
  for (const auto& [changed, order] : given.changes) {
    changes.push_back({{"name", changed.name},
                       {"file", changed.place.file},
                       {"line", changed.place.line},
                       {"from", fencepost::to_string(changed.key.order)},
                       {"to", fencepost::to_string(order)}});
  }
  return {{"changes", changes}, {"minimal", given.minimal}, {"caveat", json_caveat}};
}

}  // namespace

std::string to_json(const report& audited, const std::optional<advice>& suggested) {
  json sites = json::array();
  for (const audited_site& each : audited.sites) sites.push_back(site_json(each));
  json whole{{"format", 1},
             {"sites", sites},
             {"unapplied", audited.unapplied},
             {"models", models_json(audited.models)}};
  if (suggested) whole["suggestion"] = advice_json(*suggested);
  return dump(whole);
}

std::string to_json(const repair_report& found) {
  return dump({{"format", 1},
               {"repair", advice_json(found.mended)},
               {"as_written", models_json(found.as_written)},
               {"as_mended", models_json(found.as_mended)},
               {"beyond_repair", models_json(found.beyond_repair)}});
}

}  // namespace fencepost::audit
