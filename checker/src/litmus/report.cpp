#include "litmus/report.hpp"

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <fmt/format.h>

#include "report/text.hpp"

namespace fencepost::litmus {
namespace {

std::string value_text(const test& asked, term holder, value shown) {
  if (!is_address(shown)) {
    const integer_type type = asked.variable_of(holder).type();
    return type.is_signed ? std::to_string(type.wrap(shown))
                          : std::to_string(static_cast<std::uint64_t>(type.wrap(shown)));
  }
  const std::string& name = asked.locations[location_of(shown)].name;
  return offset_of(shown) == 0 ? name : fmt::format("{}{:+}", name, offset_of(shown));
}

std::string term_text(const test& asked, term shown) {
  const std::string& name = asked.variable_of(shown).name;
  return shown.thread == term::in_memory ? fmt::format("[{}]", name)
                                         : fmt::format("{}:{}", shown.thread, name);
}

std::string proposition_text(const test& asked, const proposition& shown);

// A part is enclosed if it has a connective other than its parent's, except /\ within \/.
std::string joined_text(const test& asked, const proposition& whole, std::string_view connective) {
  using enum proposition::form;
  std::string text;
  for (const proposition& part : whole.parts) {
    if (!text.empty()) text += connective;
    const bool binds = part.parts.size() < 2 || (whole.shape == any && part.shape == all) ||
                       (part.shape == whole.shape && part.shape != implication);
    text += binds ? proposition_text(asked, part) : '(' + proposition_text(asked, part) + ')';
  }
  return text;
}

std::string proposition_text(const test& asked, const proposition& shown) {
  switch (shown.shape) {
    case proposition::form::equals_value:
      return term_text(asked, shown.left) + '=' + value_text(asked, shown.left, shown.constant);
    case proposition::form::equals_term:
      return term_text(asked, shown.left) + '=' + term_text(asked, shown.right);
    case proposition::form::negation:
      return fmt::format("not ({})", proposition_text(asked, shown.parts.front()));
    case proposition::form::all:
      return shown.parts.empty() ? "true" : joined_text(asked, shown, " /\\ ");
    case proposition::form::any:
      return shown.parts.empty() ? "false" : joined_text(asked, shown, " \\/ ");
    case proposition::form::implication:
      break;
  }
  return joined_text(asked, shown, " => ");
}

// What the quantifier makes of the counts.
struct judgement {
  std::string_view keyword;
  std::string_view claim;
  bool met;
  std::uint64_t positive;
  std::uint64_t negative;
};

judgement judge(quantifier asked, const answer& found) {
  if (asked == quantifier::exists) {
    return {"exists", "Allowed", found.satisfying > 0, found.satisfying, found.refuting};
  }
  if (asked == quantifier::not_exists) {
    return {"~exists", "Forbidden", found.satisfying == 0, found.refuting, found.satisfying};
  }
  return {"forall", "Required", found.refuting == 0, found.satisfying, found.refuting};
}

std::string_view verdict_line(ending ended, bool met) {
  if (ended == ending::data_race) return "Undef";
  if (ended == ending::stopped) return "Incomplete";
  if (ended == ending::loop_limit) return met ? "Loop Ok" : "Loop No";
  return met ? "Ok" : "No";
}

}  // namespace

std::vector<std::string> state_lines(const test& asked, const answer& found) {
  std::vector<std::string> lines;
  for (const std::vector<value>& state : found.states) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < state.size(); ++i) {
      line += fmt::format("{}{}={};", i == 0 ? "" : " ", term_text(asked, asked.shown[i]),
                          value_text(asked, asked.shown[i], state[i]));
    }
  }
  return lines;
}

std::vector<std::string> caveats(const answer& found) {
  std::vector<std::string> sentences;
  if (found.ending != ending::exhausted) {
    sentences.push_back("the states and counts are partial: " + found.reason);
  }
  if (found.engine == engine::relacy) {
    sentences.emplace_back(
        "Relacy is not exact: it can miss states and races, or add states, and it counts "
        "schedules");
  }
  if (found.load_buffering_race.value_or(false)) {
    sentences.emplace_back("load-buffering race: C++20 may allow states that RC11 forbids");
  }
  return sentences;
}

std::string text_report(const test& asked, const answer& found) {
  const std::string name = detail::printable(asked.name);
  const judgement judged = judge(asked.quantifier, found);
  std::string text =
      fmt::format("Test {} {}\nStates {}\n", name, judged.claim, found.states.size());
  for (const std::string& line : state_lines(asked, found)) text += line + '\n';
  text += fmt::format("{}\nWitnesses\nPositive: {} Negative: {}\n",
                      verdict_line(found.ending, judged.met), judged.positive, judged.negative);
  if (found.ending == ending::data_race) text += "Flag *undef*\n";
  text +=
      fmt::format("Condition {} ({})\n", judged.keyword, proposition_text(asked, asked.condition));
  text += fmt::format("Observation {} {} {} {}\n", name, found.observation(), found.satisfying,
                      found.refuting);
  text += fmt::format("Time {} {:.2f}\n", name, found.seconds);
  if (found.memory_model) text += fmt::format("Model {}\n", to_string(*found.memory_model));
  for (const std::string& sentence : caveats(found))
    text += fmt::format("Note: {}\n", detail::printable(sentence));
  return text + '\n';
}

}  // namespace fencepost::litmus
