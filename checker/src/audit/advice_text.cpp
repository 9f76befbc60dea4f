#include <algorithm>

#include <fmt/format.h>

#include "audit/wording.hpp"
#include "report/result_text.hpp"
#include "report/text.hpp"

namespace fencepost::audit {
namespace {

constexpr std::string_view advice_caveat =
    "This answer is only as strong as the models: it says nothing of a use that none of them "
    "makes.\n";

std::string change_table(const advice& given) {
  std::vector<detail::table_row> rows;
  for (const auto& [changed, order] : given.changes) {
    const bool only_its_line = changed.name == to_string(changed.place);
    rows.push_back(
        {detail::printable(fmt::format("{}:{}:", changed.place.file, changed.place.line)),
         std::string(to_string(changed.key.access)),
         fmt::format("{} -> {}", fencepost::to_string(changed.key.order),
                     fencepost::to_string(order)),
         only_its_line ? "" : detail::printable(changed.name)});
  }
  return detail::align_table(rows, "  ");
}

std::string minimality_of(const advice& given) {
  return given.minimal ? "No order can be lowered further.\n"
                       : "Some search did not finish, so weaker orders may hold too.\n";
}

std::string beyond_repair_text(const surveyed_model& model, const report_options& options) {
  if (!rules_out_repair(model.found)) {
    return fmt::format("INCONCLUSIVE: {}{}\n\n", detail::printable(why_unsettled(model)),
                       has_counterexample(model.found) ? ", but left no trace to repair from" : "");
  }
  const failure& failed = *model.found.failure;
  const char* const finding =
      failed.kind == failure_kind::misuse
          ? "misuses the checker or an order, which no strengthening mends"
          : "fails even with everything seq_cst, so the bug is not in the orders";
  return fmt::format("{} {}:\n\n{}\n", detail::printable(model.name()), finding,
                     to_text(failed, options));
}

std::string remaining_races(const repair_report& found) {
  std::string text;
  for (const surveyed_model& each : found.as_mended) {
    for (const load_buffering_race& race : each.found.load_buffering_races) {
      text += fmt::format("warning: {}: {}\n", detail::printable(each.name()),
                          detail::describe_race(race));
    }
  }
  return text;
}

}  // namespace

std::string suggestion_text(const advice& suggested, const report& audited) {
  if (suggested.changes.empty()) return "No weakening is known to hold.\n";
  const bool warns = memory_models_of(audited.models).contains(memory_model::rc11);
  return fmt::format("With these weakenings together, every model holds{}:\n{}{}{}",
                     warns ? " and gains no load-buffering race" : "", change_table(suggested),
                     minimality_of(suggested), advice_caveat);
}

std::string repair_text(const repair_report& found, const report_options& options) {
  std::string text;
  for (const surveyed_model& each : found.beyond_repair) text += beyond_repair_text(each, options);
  const std::string used = memory_model_line(found.as_written);
  if (found.mended.changes.empty()) {
    return found.beyond_repair.empty() ? "Nothing to repair: every model holds as written.\n" + used
                                       : text + used + std::string(advice_caveat);
  }
  for (const surveyed_model& each : found.as_written) {
    const bool mended =
        std::any_of(found.as_mended.begin(), found.as_mended.end(),
                    [&](const surveyed_model& other) { return other.searched == each.searched; });
    if (mended && !each.holds()) {
      text += fmt::format("As written, {}.\n", detail::printable(why_unsettled(each)));
    }
  }
  return text + fmt::format("With these strengthenings together, {} holds:\n{}{}{}{}{}",
                            found.beyond_repair.empty() ? "every model" : "each of those",
                            change_table(found.mended), minimality_of(found.mended),
                            remaining_races(found), used, advice_caveat);
}

}  // namespace fencepost::audit
