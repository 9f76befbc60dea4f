// A strategy decides which graphs the model is run on. It moves through the exploration tree, and
// has the engine run the model from each graph that it arrives at.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <fencepost/options.hpp>

#include "search/run_control.hpp"
#include "search/samples/record.hpp"
#include "search/script.hpp"
#include "search/tree.hpp"

namespace fencepost::detail::exact {

// What a strategy may ask of the engine.
class runner {
 public:
  // Replays the graph from the start of the model, and then extends it for as long as it can.
  virtual run_end run(run_control& control) = 0;
  // The same twice, which fails unless the model does the same both times.
  virtual run_end run_first(run_control& control) = 0;
  // Runs the model in the script's graph, which must be empty.
  virtual run_end run_script(script& followed, errors treated) = 0;
  // After a blocked run: `failed` if that is a deadlock or a livelock, and otherwise `blocked`.
  virtual run_end diagnose_blocked() = 0;
  // Adds the run that just ended to the result, unless it is blocked and the diagnosis is `failed`.
  virtual run_end count(run_end end) = 0;
  // After a move in the tree: whether one of the accesses that it changed races. That is a failure.
  virtual bool finds_race(std::span<event* const> changed) = 0;
  virtual run_end fail_as_nondeterministic() = 0;
  // The runs that are counted from now on have the core with this identity.
  virtual void begin_core(std::uint64_t identity) = 0;
  // Whether any thread has yet made a write that could overtake one of its reads.
  virtual bool has_seen_overtaking() const = 0;

  virtual bool out_of_time() = 0;
  virtual void report_progress(double fraction) = 0;
  virtual std::uint64_t executions() const = 0;
  // Those, and the blocked ones.
  virtual std::uint64_t runs_counted() const = 0;

  // The rest is for samples. Runs use this graph from now on, and not the tree's.
  virtual void use(graph& built) = 0;
  // As run(), but the script adds the new events.
  virtual run_end run_sample(script& followed) = 0;
  // From inside a run: the current thread waits until its thread_order picks it again.
  virtual void give_way() = 0;
  // From inside a long run, now and then: false if the time is up.
  virtual bool may_go_on() = 0;
  // As count(), but it adds only to result::samples. A failure of another kind than the model
  // expects is left for the search to find, and is returned as `abandoned`.
  virtual run_end count_interleaved(run_end end) = 0;
  virtual std::size_t max_steps() const = 0;
  virtual const std::string& reason_given_up() const = 0;

 protected:
  ~runner() = default;
};

struct failed_sample {
  sample_record taken;
  bool can_be_listed = false;  // as the turns of a schedule
  bool is_interleaved = false;
};

struct conclusion {
  // With `failed`, the engine reports the failure that it last met. With `incomplete` and no
  // message, it says why it gave up or ran out of time.
  fencepost::verdict verdict;
  std::string message{};
  std::uint64_t part = 0;  // for result::failed_part
  std::optional<failed_sample> sample{};
};

class strategy : public run_control {
 public:
  virtual ~strategy() = default;

  virtual conclusion search(runner& model) = 0;
};

// The strategy that the options ask for.
std::unique_ptr<strategy> make_strategy(exploration_tree& tree, const search_options& options,
                                        memory_model searched);

}  // namespace fencepost::detail::exact
