// What a model says about itself, and how a search of it is to be run.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <fencepost/result.hpp>
#include <fencepost/vocabulary.hpp>

namespace fencepost {

// Written as failure_kind::data_race or "data-race". A word that names no kind is kept in
// `unknown`, and makes the model a misuse.
struct expectation {
  expectation() = default;
  expectation(failure_kind expected) : kind(expected) {}
  expectation(const char* word);

  std::optional<failure_kind> kind{};
  std::string unknown{};
};

// Written as engine::rc11, "rc11", "all", or a braced list of engines or their names.
struct engine_set {
  engine_set() = default;
  engine_set(engine only) : rc11(only == engine::rc11), relacy(only == engine::relacy) {}
  engine_set(const char* word);
  engine_set(std::initializer_list<engine_set> members);

  bool contains(engine member) const { return member == engine::rc11 ? rc11 : relacy; }

  bool rc11 = true;
  bool relacy = true;
  std::string unknown{};
};

// Written as memory_model::rc11_lb or "rc11-lb".
struct memory_model_choice {
  memory_model_choice() = default;
  memory_model_choice(memory_model named) : chosen(named) {}
  memory_model_choice(const char* word);

  memory_model chosen = memory_model::rc11_lb;
  std::string unknown{};
};

struct model_options {
  std::vector<std::string> must_reach{};
  expectation expect{};
  int spurious = 1;  // spurious failures, wake-ups and reuses of an address, per thread
  engine_set engines{};
  std::optional<int> relacy_preemptions{};
  std::size_t max_steps = 10'000;  // per thread; constructing and destroying are not counted
  std::size_t stack_size = std::size_t{256} * 1024;
  bool check_leaks = false;
  std::string claim{};  // what the model shows, in a sentence, for the ledger
  memory_model_choice memory_model{};
  // These two are for code outside the C++ memory model. See docs/assumptions.md.
  bool assume_x86 = false;
  std::vector<std::string> tolerate_races_in{};
};

// Lets another thread or process watch a search and stop it.
struct search_monitor {
  std::atomic<std::uint64_t> runs{0};        // how often the model has been started
  std::atomic<std::uint64_t> executions{0};  // complete ones
  std::atomic<double> fraction{0};           // a rough share of the search that is done, or 0
  std::atomic<bool> stop{false};             // ends the search as incomplete: out of time
};

// Under rc11-lb, the executions that have cycles are searched in groups, one for each *core*. This
// lets processes that share a search on one machine give each core to only one of them.
class core_queue {
 public:
  // Adds the core unless one with this identity has ever been added. False if there is no room.
  virtual bool add(std::uint64_t identity, std::string_view core) = 0;
  // One that nobody has taken yet.
  virtual std::optional<std::string> take() = 0;

 protected:
  ~core_queue() = default;
};

// Cuts an rc11 search into parts, numbered in the order of the whole search, so that processes
// with the same `granularity` can share it. Put their results together with merge_shares().
struct search_share {
  // About how many parts to make. Each sharer walks the tree above the parts by itself.
  std::uint64_t granularity = 8192;
  // Asked once for each part, in order: whether this process searches it.
  std::function<bool(std::uint64_t part)> takes{};
  // With none, each process searches every core that it finds.
  core_queue* cores = nullptr;
  // Fill in result::cores. That is needless only if all the sharers have the same `cores`.
  bool counts_each_core = true;
};

struct search_options {
  fencepost::engine engine = engine::rc11;
  double time_limit = 0;  // seconds, or 0 for none; looked at between executions
  std::map<site_key, std::memory_order> overrides{};
  bool survey = false;  // fill in result::sites and the members after it
  // Run only the execution that a failure::schedule describes. If the model no longer takes those
  // steps, the verdict is incomplete and the message says where it departs.
  std::optional<std::string> schedule{};
  search_monitor* monitor = nullptr;
  // These are for the rc11 engine.
  bool symmetry = true;       // false searches parallel_symmetric() without the reduction
  std::uint64_t samples = 0;  // if not zero, try this many random executions instead of all
  std::uint64_t seed = 0;
  std::optional<search_share> share{};
  std::optional<fencepost::memory_model> memory_model{};  // in place of the model's own
  std::set<std::string> facts{};                          // to begin with; see result::facts
  // False searches every execution of a loop or a wait, even one that shows nothing new.
  bool reductions = true;
  // Takes samples between the runs of a long exhaustive search, to find a failure sooner.
  bool interleaves_samples = false;

  // Only such a search can be shared among processes.
  bool is_exhaustive() const { return samples == 0 && !schedule; }
};

// A replay runs under the one that its schedule names instead.
inline memory_model memory_model_of(const model_options& model, const search_options& search) {
  return search.memory_model.value_or(model.memory_model.chosen);
}

}  // namespace fencepost
