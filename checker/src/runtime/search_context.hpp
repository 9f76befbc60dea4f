// What every engine needs for one search, and none needs to know the inside of.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include <fencepost/options.hpp>

#include "runtime/model_memory.hpp"
#include "runtime/model_state.hpp"
#include "runtime/sites.hpp"

namespace fencepost::detail {

struct search_request {
  const std::function<void()>& body;
  const model_options& model;
  const search_options& search;
  fencepost::memory_model memory_model;
};

// The time limit, and the monitor through which another process watches the search and stops it.
class search_budget {
 public:
  static constexpr std::string_view reason = "the time limit ended the search";

  explicit search_budget(const search_options& options)
      : monitor_(options.monitor), limit_(options.time_limit) {}

  void count_run() {
    ++runs_;
    if (monitor_ != nullptr) monitor_->runs.store(runs_, std::memory_order_relaxed);
  }
  void report_executions(std::uint64_t count) const {
    if (monitor_ != nullptr) monitor_->executions.store(count, std::memory_order_relaxed);
  }
  void report_progress(double fraction) const {
    if (monitor_ != nullptr) monitor_->fraction.store(fraction, std::memory_order_relaxed);
  }

  // Ask between runs.
  bool is_spent() const {
    if (monitor_ != nullptr && monitor_->stop.load(std::memory_order_relaxed)) return true;
    const bool looks = limit_.count() > 0 && (runs_ < 64 || runs_ % 16 == 0);
    return looks && std::chrono::steady_clock::now() - started_ >= limit_;
  }

 private:
  search_monitor* monitor_;
  std::chrono::duration<double> limit_;
  std::uint64_t runs_ = 0;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

struct search_context : search_request {
  explicit search_context(const search_request& request)
      : search_request(request),
        sites(request.search.overrides, request.search.survey),
        budget(request.search) {}

  void begin_run() {
    state.begin_run();
    budget.count_run();
  }
  void count_execution(result& found) {
    state.count_execution(found);
    budget.report_executions(found.executions);
  }

  // See result::facts. The search stops at the end of this run, unless it began with this one.
  // Shards could not start again together, and they do without.
  bool may_learn_reductions() const {
    return search.reductions && search.is_exhaustive() &&
           !(search.share && search.share->counts_each_core);
  }
  void learn(const std::string& fact) {
    if (!search.facts.contains(fact)) new_facts.insert(fact);
  }
  void note(std::string_view text) {
    const ordinary_heap scope;
    notes.emplace(text);
  }

  std::set<std::string> new_facts;
  std::set<std::string> notes;
  std::set<std::string> bounded_loops;
  site_table sites;
  model_state state;
  search_budget budget;
};

}  // namespace fencepost::detail
