#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ledger/markdown.hpp"
#include "ledger/pages.hpp"
#include "ledger/reasons.hpp"
#include "ledger/source_links.hpp"
#include "ledger/trace_table.hpp"
#include "report/text.hpp"

namespace fencepost::ledger {
namespace {

using detail::counted;

std::string anchor(const std::string& id) { return fmt::format("<a id=\"{}\"></a>", id); }

std::string verdict_of(const model_entry& model, std::string_view engine) {
  const auto search = std::ranges::find(model.searches, engine, &search_entry::engine);
  if (search == model.searches.end()) return "skipped";
  if (search->verdict == "failed") return fmt::format("fails with {}, as expected", model.expect);
  const bool has_bound =
      search->verdict == "bounded" && engine == "relacy" && model.relacy_preemptions;
  return has_bound ? "bounded to " + counted(*model.relacy_preemptions, "preemption")
                   : search->verdict;
}

class page_writer {
 public:
  page_writer(const evidence& compiled, const std::string& suite)
      : compiled_(compiled), suite_(suite), file_(page_of(suite)) {
    for (const model_entry& each : compiled.recorded.models) {
      model_links_[each.name] = page_of(each.suite) + '#' + model_anchor(each.name);
    }
    for (const site_entry& each : compiled.recorded.sites) site_links_[each.name] = each.link;
  }

  std::string page() {
    std::vector<markdown_row> sites{{"Status", "Reason", "See"}};
    std::string counterexamples;
    for (const site_entry& each : compiled_.recorded.sites) {
      if (each.suite != suite_) continue;
      sites.push_back(site_row(each));
      if (has_section(each)) counterexamples += site_section(each);
    }
    std::vector<markdown_row> models{{"Model", "Claim", "Bounds", "`rc11`", "Relacy"}};
    for (const model_entry& each : compiled_.recorded.models) {
      if (each.suite == suite_) models.push_back(model_row(each));
    }
    return fmt::format("{}\n\n# Proofs: {}\n\nThe [index]({}) explains the terms.\n{}{}{}{}",
                       page_mark(file_), code(suite_), index_file,
                       sites.size() == 1 ? "" : "\n## Memory orders\n\n" + markdown_table(sites),
                       models.size() == 1 ? "" : "\n## Models\n\n" + markdown_table(models),
                       counterexamples.empty()
                           ? ""
                           : "\n## What goes wrong with weaker orders\n" + counterexamples,
                       definitions_.empty() ? "" : '\n' + definitions_);
  }

 private:
  using link_map = std::map<std::string, std::string>;

  static bool has_section(const site_entry& site) {
    return std::ranges::any_of(
        site.weakenings, [](const weakening_entry& each) { return each.outcome != "survives"; });
  }

  std::string link(const link_map& links, const std::string& name) const {
    const auto found = links.find(name);
    if (found == links.end()) return code(name);
    std::string_view target = found->second;
    if (target.starts_with(file_ + '#')) target.remove_prefix(file_.size());
    return fmt::format("[{}]({})", code(name), target);
  }

  // Empty if the source is not known.
  std::string source_link(const std::string& id, const std::string& text) {
    const auto found = compiled_.sources.find(id);
    if (found == compiled_.sources.end()) return "";
    definitions_ += link_definition(id, found->second);
    return fmt::format("[{}][{}]", text, id);
  }

  std::string reason(const site_entry& site) const {
    return reason_for(site, [&](const std::string& model) { return link(model_links_, model); });
  }

  markdown_row site_row(const site_entry& site) {
    const std::string id = site_anchor(site.name);
    std::string see = source_link(id, site.status == "proved" ? "proof" : "source");
    if (!has_section(site)) return {anchor(id) + site.status, reason(site), see};
    return {site.status, reason(site),
            fmt::format("{}{}[evidence](#{})", see, see.empty() ? "" : ", ", id)};
  }

  std::string race_list(const std::vector<race_entry>& races) const {
    std::vector<std::string> pairs;
    pairs.reserve(races.size());
    for (const auto& [read, write] : races) {
      pairs.push_back(fmt::format("the read at {} with the write at {}", link(site_links_, read),
                                  link(site_links_, write)));
    }
    return fmt::format("{}", fmt::join(pairs, "; "));
  }

  markdown_row model_row(const model_entry& model) {
    std::vector<std::string> bounds;
    if (model.threads != 0) bounds.push_back(counted(model.threads, "thread"));
    bounds.push_back(counted(model.spurious, "spurious failure") + " per thread");
    for (const std::string& each : model.assumptions) bounds.push_back(code("--" + each));
    std::string exact = verdict_of(model, "rc11");
    if (!model.memory_model.empty()) exact += " under " + model.memory_model;
    if (!model.load_buffering_races.empty())
      exact += ". Load-buffering races: " + race_list(model.load_buffering_races);
    const std::string id = model_anchor(model.name);
    const std::string linked = source_link(id, code(model.name));
    return {anchor(id) + (linked.empty() ? code(model.name) : linked), prose(model.claim),
            fmt::format("{}", fmt::join(bounds, ", ")), exact, verdict_of(model, "relacy")};
  }

  std::string partners(std::string_view verb, const std::vector<std::string>& names) const {
    std::vector<std::string> links;
    links.reserve(names.size());
    for (const std::string& name : names) links.push_back(link(site_links_, name));
    return links.empty() ? "" : fmt::format("It {} {}.\n", verb, fmt::join(links, ", "));
  }

  std::string weakening_section(const site_entry& site, const weakening_entry& tried) const {
    const std::string opening = fmt::format("\n**With {}**, ", tried.order);
    const std::string model = link(model_links_, tried.model);
    if (tried.outcome == "survives") return opening + "every model holds.\n";
    if (tried.outcome == "load-buffering") {
      return opening + fmt::format("every model holds, but {} gains a load-buffering race: {}.\n",
                                   model, race_list(tried.load_buffering_races));
    }
    return opening +
           fmt::format("{} fails with {}: {}\n", model, tried.kind, prose_lines(tried.summary)) +
           counterexample_text(compiled_.counterexamples.at({site.name, tried.order}), tried.model);
  }

  std::string site_section(const site_entry& site) const {
    const std::string id = site_anchor(site.name);
    std::string text = fmt::format(
        "\n{}\n\n### {}\n\n> {}\n\nThis {} is {}.\n", anchor(id), code(site.name), reason(site),
        compiled_.sources.contains(id) ? fmt::format("[{}][{}]", site.access, id) : site.access,
        site.order);
    text +=
        partners("releases to", site.releases_to) + partners("acquires from", site.acquires_from);
    for (const weakening_entry& each : site.weakenings) text += weakening_section(site, each);
    return text;
  }

  const evidence& compiled_;
  std::string suite_;
  std::string file_;
  link_map model_links_;
  link_map site_links_;
  std::string definitions_;
};

}  // namespace

std::string suite_page(const evidence& compiled, const std::string& suite) {
  return page_writer(compiled, suite).page();
}

}  // namespace fencepost::ledger
