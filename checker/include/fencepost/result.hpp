// What one engine found in one model.
#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fencepost/trace.hpp>
#include <fencepost/vocabulary.hpp>

namespace fencepost {

// Operations that agree in all three are one site, and are weakened together.
struct site_key {
  // As given to order<>, or "file.cpp:12", or "file.cpp:12/failure". In a function that only wraps
  // an atomic operation, each caller is a site: "wrapper.hpp:12@file.cpp:30".
  std::string name{};
  access_kind access = access_kind::load;
  std::memory_order order = std::memory_order_seq_cst;  // as written

  auto operator<=>(const site_key&) const = default;
};

struct site_use {
  bool named = false;
  source_place place{};
  // Complete executions that ran it; a CAS runs its failure order only when it fails. Zero for a
  // site that was passed but never applied, or that ran only in executions that blocked.
  std::uint64_t executions = 0;
  bool in_parallel = false;
  bool while_waiting = false;  // it ran in an execution that blocked, as a failed lock attempt does
};

struct load_buffering_race {
  std::string read{};  // site names
  std::string write{};

  auto operator<=>(const load_buffering_race&) const = default;
};

struct failure {
  failure_kind kind = failure_kind::check;
  std::string message{};  // what failed and where; may run to several lines
  std::string summary{};  // what failed, with no file, line or address
  source_place place{};
  int thread = 0;
  fencepost::trace trace{};
  std::string schedule{};  // bytes that make the same engine run this execution again
  std::string replay{};    // the token for `fencepost replay`; empty for a model with no name
  // A race of an access with a free. In another order of the same steps it is a use-after-destroy.
  bool races_with_free = false;
  // The part of `message` that says why. A report that explains the trace leaves it out.
  std::string cause{};
};

// What the executions with one core add to a result.
struct core_counts {
  std::uint64_t executions = 0;
  std::uint64_t blocked = 0;
  std::map<std::string, std::uint64_t> outcomes{};
  std::map<site_key, std::uint64_t> sites{};  // site_use::executions
};

struct result {
  fencepost::engine engine = engine::rc11;
  fencepost::verdict verdict = verdict::incomplete;
  // The model did what it should: it held, or failed in the way that .expect names.
  bool ok = false;
  std::string memory = "cells";  // which plain memory was checked for races: "cells" or "all"
  std::string compiler{};        // for "all", where the counts can depend on it
  std::string message{};         // why it is incomplete, vacuous, skipped or not ok
  std::uint64_t executions = 0;  // complete ones
  std::uint64_t blocked = 0;     // those that ended at an assumption, or waiting on an old value
  double seconds = 0;
  std::map<std::string, std::uint64_t> outcomes{};  // empty if the model never calls observe()
  std::set<std::string> reached{};
  std::set<load_buffering_race> load_buffering_races{};  // only under rc11
  std::set<std::string> notes{};  // where the engine departed from the model as written
  std::optional<fencepost::failure> failure{};

  // With search_options::share. One share proves nothing, so its verdict is failed or incomplete.
  bool share_finished = false;  // it searched all the parts that it took
  // Where the failure lies in the order of the whole search; with none, how many parts there were.
  std::uint64_t failed_part = 0;

  // With search_options::survey, from the rc11 engine.
  std::map<site_key, site_use> sites{};
  std::set<std::pair<site_key, site_key>> synchronisations{};  // release, then acquire
  int threads = 0;               // the most that ran at once, besides the model's own
  std::uint64_t operations = 0;  // the most atomic operations and fences in one execution

  // What the rc11 engine searched under. Nothing for Relacy, or if no search began.
  std::optional<fencepost::memory_model> memory_model{};
  // With search_options::share, by each core's identity. Several shares may search the same core,
  // and merge_shares() counts it once.
  std::map<std::uint64_t, core_counts> cores{};

  // What the search had to find out about the program before it could search it, such as where
  // atomics of different sizes meet. Shares merge only if they agree on these.
  std::set<std::string> facts{};
  // With search_options::share: it found one more, so every share has to start again with `facts`.
  bool must_restart = false;

  // What the user declared, and the verdict rests on: "assume-x86", "tolerate-races-in FUNCTION".
  std::set<std::string> assumptions{};

  std::uint64_t samples = 0;  // taken between the runs of an exhaustive search
  // The loops that count their turns without end, and were followed for only some. A search with
  // one is at best `bounded`.
  std::set<std::string> bounded_loops{};
  // Of an incomplete search: how many alternatives it met at each site.
  std::map<std::string, std::uint64_t> branchings{};
};

}  // namespace fencepost
