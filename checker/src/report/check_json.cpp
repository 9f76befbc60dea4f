#include "report/check_json.hpp"

#include "report/result_json.hpp"

namespace fencepost::detail {
namespace {

using json = nlohmann::ordered_json;

// Outcomes that differ only in bytes that are not UTF-8 share a key, so their counts are added.
json outcomes_json(const result& found) {
  std::map<std::string, std::uint64_t> counts;
  for (const auto& [outcome, count] : found.outcomes) {
    counts[json::parse(dump_json(outcome)).get<std::string>()] += count;
  }
  return json::object_t(counts.begin(), counts.end());
}

// Only of a search that ran out of time. The count of samples depends on how many processes share
// it.
json covered_json(const result& found) {
  if (found.verdict != verdict::incomplete || found.branchings.empty()) return nullptr;
  return {{"samples", found.samples}, {"branchings", found.branchings}};
}

json result_json(const named_result& entry) {
  const result& found = entry.found;
  json races = json::array();
  for (const load_buffering_race& race : found.load_buffering_races) {
    races.push_back({{"read", race.read}, {"write", race.write}});
  }
  return {{"name", entry.name},
          {"engine", to_string(found.engine)},
          {"memory_model", memory_model_json(found.memory_model)},
          {"assumptions", found.assumptions},
          {"verdict", to_string(found.verdict)},
          {"ok", found.ok},
          {"message", found.message},
          {"memory", found.memory},
          {"executions", found.executions},
          {"blocked", found.blocked},
          {"bounded_loops", found.bounded_loops},
          {"covered", covered_json(found)},
          {"seconds", found.seconds},
          {"outcomes", outcomes_json(found)},
          {"reached", found.reached},
          {"load_buffering_races", races},
          {"notes", found.notes},
          {"failure", failure_json(found.failure)}};
}

json disagreement_json(const disagreement& disputed) {
  return {{"name", disputed.model},
          {"outcomes", disputed.outcomes},
          {"failure", disputed.failure ? json(to_string(*disputed.failure)) : json()},
          {"message", explain(disputed)}};
}

}  // namespace

json check_document(const check_report& report) {
  json models = json::array();
  for (const named_result& entry : report.results) models.push_back(result_json(entry));
  json disagreements = json::array();
  for (const disagreement& disputed : report.disagreements) {
    disagreements.push_back(disagreement_json(disputed));
  }
  return {{"format", 1}, {"models", models}, {"disagreements", disagreements}};
}

std::string dump_json(const json& value) {
  return value.dump(2, ' ', false, json::error_handler_t::replace);
}

std::string check_json(const check_report& report) {
  return dump_json(check_document(report)) + '\n';
}

}  // namespace fencepost::detail
