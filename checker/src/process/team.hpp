// One search, and the child processes that share it.
//
// It begins with one worker, and may be given more while it runs. Its result is the one that a
// single process would have given. If a worker stops early, at a failure or a bound of the model,
// the others finish the parts that come before, where they may stop earlier still. By then some
// have counted executions that lie beyond the stop, so a second pass counts up to it again. Cores
// are searched in no fixed order, so after a stop among those, or with too many to share, one
// worker searches again alone. All start again when one finds a new fact about the program.
//
// Each worker takes the same series of samples, as far as its own count of runs calls for. One that
// fails is a stop like any other, but needs no recount. After another kind of stop, one worker
// takes the samples that a single process would have taken by then, in case one of those fails.
#pragma once

#include <poll.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "process/batch.hpp"
#include "process/child.hpp"
#include "process/claims.hpp"
#include "process/shared.hpp"

namespace fencepost::detail {

class search_team {
 public:
  // Both must outlive it. This and add_worker() throw std::system_error if no process can start.
  search_team(const search_job& job, const batch_options& options);

  std::size_t workers() const { return workers_.size(); }
  // Whether it has run for long enough that another worker is likely to pay.
  bool wants_worker() const;
  void add_worker();

  void list_channels(std::vector<pollfd>& channels) const;
  // Never blocks. Call it several times a second, since it enforces the limits.
  std::optional<result> poll();

  // Leaves `finished` and `total` to the caller.
  batch_progress progress() const;

 private:
  using clock = std::chrono::steady_clock;

  struct report {
    result found;
    std::uint64_t position;
    std::uint64_t offered;
    std::uint64_t taken;
    std::uint64_t cores_taken;
    bool interrupted;  // by the clock or from outside, so it would not happen there again
  };

  static double seconds_since(clock::time_point start);
  bool out_of_time() const;
  void collect_reports();
  bool restart_if_needed();
  const report* first_stop() const;
  bool every_part_is_searched() const;
  void dismiss_needless_workers();
  std::optional<result> end_pass();
  std::optional<result> begin_again_alone(result found);
  void begin_recount(const report& stop);
  std::optional<result> take_overdue_samples(result found);
  result with_overdue_samples() const;
  result merged_reports() const;
  result finished_result() const;
  result stopped_result(const report& stop) const;

  const search_job& job_;
  const batch_options& options_;
  std::optional<shared_with_children<part_claims>> claims_;  // if the search can be split
  std::list<search_child> workers_;
  std::vector<report> reports_;      // of the workers of this pass that have ended
  std::optional<result> uncounted_;  // in the second pass: the first one's result
  std::optional<result> unordered_;  // while one worker searches again: what the team found
  std::optional<result> unsampled_;  // while one takes the overdue samples: likewise
  std::set<std::string> facts_;      // that workers have found, and every later one begins with
  bool was_split_ = false;
  clock::time_point started_ = clock::now();
  clock::time_point pass_started_ = started_;
};

}  // namespace fencepost::detail
