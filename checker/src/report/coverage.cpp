#include "report/coverage.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/text.hpp"

namespace fencepost::detail {
namespace {

// By the first word of a name in result::branchings.
std::string_view advice_on_branching(std::string_view name) {
  if (name.starts_with("load")) return "have fewer threads read it, or fewer stores for it to see";
  if (name.starts_with("store")) return "make fewer of these stores while others use the variable";
  if (name.starts_with("update")) return "every order of these is searched, so make fewer of them";
  if (name.starts_with("choice")) return "give it fewer alternatives";
  if (name.starts_with("spurious")) return ".spurious = 0 leaves these out, if the claim allows";
  return "every order of these is searched, so have fewer threads contend for it";
}

}  // namespace

std::string coverage_lines(const result& found) {
  constexpr std::size_t most_places = 3;
  if (found.verdict != verdict::incomplete || found.branchings.empty()) return "";
  std::string text =
      fmt::format("Covered: {}, {} that blocked, and {}. What multiplied the search most:\n",
                  counted(found.executions, "execution"), with_commas(found.blocked),
                  counted(found.samples, "sample"));
  std::vector<std::pair<std::uint64_t, std::string>> places;
  std::uint64_t total = 0;
  for (const auto& [name, count] : found.branchings) {
    places.emplace_back(count, name);
    total += count;
  }
  std::ranges::sort(places, std::greater{});
  places.resize(std::min(places.size(), most_places));
  for (const auto& [count, name] : places) {
    text += fmt::format("  {:>3}%  {}: {}\n", 100 * count / std::max<std::uint64_t>(total, 1),
                        printable(name), advice_on_branching(name));
  }
  return text;
}

std::string bounded_loops_sentence(const result& found) {
  if (found.bounded_loops.empty() || found.verdict != verdict::bounded) return "";
  return printable(
      fmt::format("the loop at {} changes something in each turn, so it was followed only for a "
                  "few turns and once for very many",
                  fmt::join(found.bounded_loops, " and at ")));
}

std::string shortfall_of(const result& found) {
  return found.message.empty() ? bounded_loops_sentence(found) : found.message;
}

}  // namespace fencepost::detail
