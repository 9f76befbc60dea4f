#include "candidates.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "held_back.hpp"
#include "run.hpp"

namespace fencepost::oracle::cycles {
namespace {

using domains = std::array<std::vector<int>, location_limit>;

// Every value that the text could put in each location, whether or not an execution does.
domains domains_of(const listing& subject) {
  static_assert(block_count < number_limit, "the numbers must cover the pointers");
  std::array<std::set<int>, location_limit> values;
  for_each_statement(subject.main, [&](const statement& each) {
    using enum verb;
    const bool combines = each.kind == fetch_xor || each.kind == retry;
    const bool computed =
        each.value.shape == operand::form::mixed || each.value.shape == operand::form::is_set;
    const auto add = [&](int location) {
      for (int value = 0; value < number_limit; ++value) {
        if (combines || computed || value == each.value.constant) values[location].insert(value);
      }
    };
    if (each.kind == allocate) add(first_field + each.location);
    for (int block = 0; each.kind == write_field && block < block_count; ++block) {
      add(first_field + block);
    }
    if ((each.kind >= store && each.kind <= retry) || each.kind == write_cell) {
      add(each.location);
      if (each.target.shape != operand::form::constant) add(each.location ^ 1);
    }
  });
  domains all;
  for (int location = 0; location < location_limit; ++location) {
    values[location].insert(0);
    all[location].assign(values[location].begin(), values[location].end());
  }
  return all;
}

double guesses_in(const sequence& all, const domains& values) {
  double product = 1;
  for (const statement& each : all) {
    using enum verb;
    const auto here = static_cast<double>(values[each.location].size());
    double inside = 1;
    for (const sequence& part : each.parts) inside *= guesses_in(part, values);
    product *= each.kind == repeat || each.kind == twins ? inside * inside : inside;
    if (each.kind == retry) product *= std::pow(here, 1 + tries);
    if (each.kind == read_field) product *= 2;
    if ((each.kind <= spin && each.kind != store && each.kind != retry) || each.kind == read_cell) {
      product *= here;
    }
  }
  return product;
}

// Goes through every sequence of guesses, as an odometer does.
class guesser final : public read_policy {
 public:
  explicit guesser(const listing& subject) : values_(domains_of(subject)) {}

  int value_for(const step& reader, int /*latest*/) override {
    const std::vector<int>& values = values_[reader.made.location];
    return values[guess(values.size())];
  }
  bool fails_spuriously(const step& /*cas*/) override { return guess(2) == 1; }

  void rewind() { used_ = 0; }
  bool advance() {
    rewind();
    while (!digits_.empty() && ++digits_.back().first == digits_.back().second) digits_.pop_back();
    return !digits_.empty();
  }

 private:
  std::size_t guess(std::size_t count) {
    if (used_ == digits_.size()) digits_.emplace_back(0, count);
    return digits_[used_++].first;
  }

  domains values_;
  std::vector<std::pair<std::size_t, std::size_t>> digits_;
  std::size_t used_ = 0;
};

bool every_value_is_written(const std::vector<step>& steps) {
  std::array<unsigned, location_limit> written{};
  for (const step& each : steps) {
    if (each.made.writes) written[each.made.location] |= 1U << each.made.written;
  }
  return std::all_of(steps.begin(), steps.end(), [&](const step& each) {
    return each.read == 0 || (written[each.made.location] >> each.read & 1) != 0;
  });
}

// The sources and the coherence order of one location.
struct history {
  std::vector<int> writes{};
  std::vector<std::pair<int, int>> sources{};  // reader, then writer
};

// Finds the graphs of one sequence of guesses.
class matcher {
 public:
  matcher(const listing& subject, const std::vector<step>& steps, std::string logs, answers& found)
      : subject_(subject), steps_(steps), logs_(std::move(logs)), found_(found) {
    for (int location = 0; location < location_limit; ++location) {
      graph_.events.push_back(
          {.location = location, .writes = true, .on_mutex = location == the_mutex});
    }
    for (const step& each : steps) graph_.events.push_back(each.made);
    graph_.coherence.resize(location_limit);
    po_ = program_order(graph_);
  }

  void match() {
    for (int location = 0; location < location_limit; ++location) {
      list_histories(location);
      if (histories_[location].empty()) return;
    }
    combine(0);
  }

 private:
  const step& step_at(int e) const { return steps_[e - location_limit]; }

  void list_histories(int location) {
    history tried{{location}};
    for (int e = location_limit; e < graph_.size(); ++e) {
      if (graph_.events[e].location != location) continue;
      if (graph_.events[e].writes) tried.writes.push_back(e);
      if (step_at(e).reads) tried.sources.emplace_back(e, event::none);
    }
    do {
      if (follows_program_order(tried.writes)) pick_sources(tried, 0, histories_[location]);
    } while (std::next_permutation(tried.writes.begin() + 1, tried.writes.end()));
  }

  // This and may_read() only save time: the axioms would reject whatever they do.
  bool follows_program_order(const std::vector<int>& writes) const {
    for (std::size_t later = 0; later < writes.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (po_(writes[later], writes[earlier])) return false;
      }
    }
    return true;
  }

  bool may_read(int reader, const std::vector<int>& writes, std::size_t position) const {
    if (graph_.events[reader].writes) {
      if (position + 1 == writes.size() || writes[position + 1] != reader) return false;
    }
    for (std::size_t i = 0; i < writes.size(); ++i) {
      if (i <= position ? po_(reader, writes[i]) : po_(writes[i], reader)) return false;
    }
    return true;
  }

  void pick_sources(history& tried, std::size_t next, std::vector<history>& all) const {
    if (next == tried.sources.size()) return all.push_back(tried);
    auto& [reader, source] = tried.sources[next];
    for (std::size_t position = 0; position < tried.writes.size(); ++position) {
      source = tried.writes[position];
      if (graph_.events[source].written != step_at(reader).read) continue;
      if (may_read(reader, tried.writes, position)) pick_sources(tried, next + 1, all);
    }
  }

  void combine(int location) {
    if (location == location_limit) return judge();
    for (const history& each : histories_[location]) {
      graph_.coherence[location] = each.writes;
      for (const auto& [reader, source] : each.sources) graph_.events[reader].source = source;
      combine(location + 1);
    }
  }

  void judge() {
    if (!is_consistent(graph_)) return;
    const standing judged = judge_cycles(subject_, steps_, graph_);
    if (judged == standing::forbidden) {
      ++found_.forbidden;
      return;
    }
    const bool races = has_race(graph_) || uses_block_early();
    record(found_.allowed, races);
    if (judged <= standing::steady) record(found_.steady, races);
    if (judged == standing::acyclic) record(found_.acyclic, races);
  }

  // A cycle can hand a thread a block that it has yet to allocate itself.
  bool uses_block_early() const {
    for (int b = location_limit; b < graph_.size(); ++b) {
      if (step_at(b).kind != verb::allocate) continue;
      for (int a = location_limit; a < b; ++a) {
        if (graph_.events[a].location == graph_.events[b].location && po_(a, b)) return true;
      }
    }
    return false;
  }

  void record(behaviours& into, bool races) const {
    into.races = into.races || races;
    bool blocked = false;
    for (int e = location_limit; e < graph_.size(); ++e) {
      if (!step_at(e).blocks) continue;
      blocked = true;
      // It has merely not yet seen a newer value.
      if (graph_.events[e].source != graph_.coherence[graph_.events[e].location].back()) return;
    }
    into.hangs = into.hangs || blocked;
    if (blocked) return;
    std::string outcome = logs_;
    for (int i = 0; i < first_pointer; ++i) outcome += std::to_string(graph_.final_value(i));
    ++into.outcomes[outcome];
    ++into.executions;
  }

  const listing& subject_;
  const std::vector<step>& steps_;
  std::string logs_;
  answers& found_;
  execution graph_;
  relation po_{0};
  std::array<std::vector<history>, location_limit> histories_;
};

}  // namespace

answers enumerate_candidates(const listing& subject) {
  answers found;
  guesser guesses(subject);
  do {
    if (!every_value_is_written(run(subject, guesses))) continue;
    guesses.rewind();
    std::string logs;
    const std::vector<step> steps = run(subject, guesses, &logs);
    matcher(subject, steps, std::move(logs), found).match();
  } while (guesses.advance());
  return found;
}

double guesses_for(const listing& subject) { return guesses_in(subject.main, domains_of(subject)); }

}  // namespace fencepost::oracle::cycles
