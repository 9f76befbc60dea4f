#include <algorithm>

#include <fmt/format.h>

#include "ledger/markdown.hpp"
#include "ledger/pages.hpp"
#include "report/text.hpp"

namespace fencepost::ledger {
namespace {

constexpr std::string_view how_to_read = R"(## How to read this

A model is a small program with a claim. A site is one memory order in the source. Each site was
weakened by each smallest step, and the engine `rc11` ran the models that reach it again.

| Status | Meaning |
|---|---|
| needed | Every step makes some model fail. A weaker order still allows the same counterexample. |
{}| relaxed | It is already relaxed, and the models that run it hold. That says nothing of a use that they do not make. |
{}| removable | Some step survives every model. The order is too strong, or a model is missing. |
| unreached | No model runs it, so there is no evidence. |

The engine `rc11` searches the executions that a model's memory model allows within its bounds.
`relacy` is an independent checker, which misses some. The evidence is only as strong as the models:
it says nothing of more threads, more operations or other uses.
{}
In a counterexample, bold steps are those that the failure is about. A read is *stale* if a newer
write stands above it, and *sync* if it acquired what another thread released.
{})";

constexpr std::string_view load_buffering_row =
    "| load-buffering | The only steps that survive add a load-buffering race, which RC11 cannot "
    "judge. |\n";

constexpr std::string_view proved_row =
    "| proved | It is in one of Fencepost's primitives, whose own ledger has the evidence. |\n";

constexpr std::string_view about_rc11_lb = R"(
Under the memory model `rc11-lb`, a store may overtake an earlier load of its thread unless an order
or a dependency holds it back, as on Arm, POWER and RISC-V. The rest is RC11.
)";

constexpr std::string_view about_rc11 = R"(
The memory model `rc11` is RC11. It forbids every cycle in which a store overtakes an earlier load of
its thread, although C++20 allows some.
)";

constexpr std::string_view about_overtaking =
    "A write that *overtakes* a read follows that read in its thread, but took effect before it.\n";

std::size_t count_under(const record& recorded, std::string_view memory_model) {
  return std::count_if(recorded.models.begin(), recorded.models.end(),
                       [&](const model_entry& each) { return each.memory_model == memory_model; });
}

bool has_status(const record& recorded, std::string_view status) {
  return std::ranges::count(recorded.sites, status, &site_entry::status) != 0;
}

std::string reading_guide(const record& recorded) {
  const bool strict = count_under(recorded, "rc11") > 0;
  const bool cyclic = count_under(recorded, "rc11-lb") > 0;
  return fmt::format(how_to_read, strict ? load_buffering_row : "",
                     has_status(recorded, "proved") ? proved_row : "",
                     fmt::format("{}{}", cyclic ? about_rc11_lb : "", strict ? about_rc11 : ""),
                     cyclic ? about_overtaking : "");
}

struct suite_counts {
  std::uint64_t models = 0;
  std::uint64_t expected_failures = 0;
  std::map<std::string, std::uint64_t> sites{};  // by status

  void add(const model_entry& model) { ++(model.expect.empty() ? models : expected_failures); }
};

// They are other people's code, kept to test the checker.
bool is_of_known_bugs(const std::string& suite) { return suite.starts_with("known_bugs"); }

std::map<std::string, suite_counts> count_by_suite(const record& recorded) {
  std::map<std::string, suite_counts> suites;
  for (const model_entry& each : recorded.models) suites[each.suite].add(each);
  for (const site_entry& each : recorded.sites) ++suites[each.suite].sites[each.status];
  return suites;
}

// A ledger has no undecided site.
std::vector<std::string> tallied_statuses(const record& recorded) {
  std::vector<std::string> statuses{"needed", "load-buffering", "relaxed",
                                    "proved", "removable",      "unreached"};
  if (count_under(recorded, "rc11") == 0) std::erase(statuses, "load-buffering");
  if (!has_status(recorded, "proved")) std::erase(statuses, "proved");
  return statuses;
}

markdown_row tally_row(const std::string& title, suite_counts counts,
                       const std::vector<std::string>& statuses) {
  markdown_row row{title, detail::with_commas(counts.models),
                   detail::with_commas(counts.expected_failures)};
  for (const std::string& each : statuses) {
    row.push_back(detail::with_commas(counts.sites[each]));
  }
  return row;
}

std::string memory_model_sentence(const record& recorded) {
  const std::size_t strict = count_under(recorded, "rc11");
  const std::size_t cyclic = count_under(recorded, "rc11-lb");
  if (strict == 0) return cyclic == 0 ? "" : "Memory model: `rc11-lb`.\n";
  if (cyclic == 0) return "Memory model: `rc11`.\n";
  return fmt::format(
      "Memory model: `rc11-lb` for {} and `rc11` for {}; each one's entry says which.\n",
      detail::counted(cyclic, "model"), detail::with_commas(strict));
}

std::string assumption_sentences(const record& recorded) {
  std::map<std::string, std::uint64_t> models;
  for (const model_entry& model : recorded.models) {
    for (const std::string& each : model.assumptions) ++models[each];
  }
  std::string text;
  for (const auto& [assumed, count] : models) {
    text +=
        fmt::format("Assumed for {}: {}.\n", detail::counted(count, "model"), code("--" + assumed));
  }
  return text;
}

std::string memory_sentence(const record& recorded) {
  if (recorded.memory == "all") {
    return fmt::format("Memory checked for races: all. The models were compiled by {}.\n",
                       code(recorded.compiler));
  }
  return "Memory checked for races: cells. A race on a variable that is not an `atomic` or a "
         "`cell` is not seen.\n";
}

}  // namespace

std::string page_mark(std::string_view file) {
  return fmt::format("<!-- {} is written by `{}`. Do not edit it. -->", file, generator);
}

std::vector<markdown_row> tally(const record& recorded,
                                const std::function<std::string(const std::string&)>& title_of) {
  std::vector<markdown_row> rows{{"suite", "models that hold", "expected failures"}};
  const std::vector<std::string> statuses = tallied_statuses(recorded);
  rows[0].insert(rows[0].end(), statuses.begin(), statuses.end());
  std::vector<markdown_row> apart;
  for (const auto& [suite, counts] : count_by_suite(recorded)) {
    const bool is_apart = is_of_known_bugs(suite);
    (is_apart ? apart : rows)
        .push_back(
            tally_row(title_of(suite) + (is_apart ? ", not in the total" : ""), counts, statuses));
  }
  suite_counts total;
  for (const model_entry& each : recorded.models) {
    if (!is_of_known_bugs(each.suite)) total.add(each);
  }
  for (const site_entry& each : recorded.sites)
    total.sites[each.status] += is_of_known_bugs(each.suite) ? 0 : 1;
  rows.push_back(tally_row("total", total, statuses));
  rows.insert(rows.end(), apart.begin(), apart.end());
  return rows;
}

std::string index_page(const record& recorded) {
  const std::vector<markdown_row> suites = tally(recorded, [](const std::string& suite) {
    return fmt::format("[{}]({})", code(suite), page_of(suite));
  });
  std::vector<markdown_row> sites{{"site", "order", "status"}};
  std::vector<markdown_row> of_known_bugs = sites;
  for (const site_entry& each : recorded.sites) {
    (is_of_known_bugs(each.suite) ? of_known_bugs : sites)
        .push_back({fmt::format("[{}]({})", code(each.name), each.link), each.order, each.status});
  }
  return fmt::format(
      "{}\n\n# Memory-ordering proofs\n\nThe evidence for each memory order, at a link that a "
      "review can cite. [{}]({}) has it as data.\n{}\n{}\n{}\n## Sites\n\n{}{}",
      page_mark(index_file), record_file, record_file,
      memory_model_sentence(recorded) + assumption_sentences(recorded) + memory_sentence(recorded),
      markdown_table(suites), reading_guide(recorded), markdown_table(sites),
      of_known_bugs.size() == 1
          ? ""
          : "\n## Sites of the known bugs\n\n" + markdown_table(of_known_bugs));
}

file_set render(const evidence& compiled) {
  file_set files{{std::string(record_file), write_record(compiled.recorded)},
                 {std::string(index_file), index_page(compiled.recorded)}};
  for (const auto& entry : count_by_suite(compiled.recorded)) {
    files[page_of(entry.first)] = suite_page(compiled, entry.first);
  }
  return files;
}

}  // namespace fencepost::ledger
