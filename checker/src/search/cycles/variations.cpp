#include "search/cycles/variations.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "search/cycles/shape.hpp"

namespace fencepost::detail::exact {
namespace {

bool has_later_acquire_fence(const core& shaped, int read) {
  for (int index = read + 1; index < shaped.size(); ++index) {
    const core_step& step = shaped[index];
    if (step.kind == event_kind::fence && step.thread == shaped[read].thread && step.acquires())
      return true;
  }
  return false;
}

thread_set acquired_from(const core& shaped, int read) {
  thread_set releasers = 0;
  int length = 0;
  for (int write = shaped[read].source; write != core_step::none && ++length <= shaped.size();
       write = shaped[write].source) {
    if (shaped.may_release(write)) releasers |= thread_bit(shaped[write].thread);
  }
  releasers &= ~thread_bit(shaped[read].thread);
  const bool acquires =
      releasers != 0 && (shaped[read].acquires() || has_later_acquire_fence(shaped, read));
  return acquires ? releasers : 0;
}

class variation_finder {
 public:
  variation_finder(const core& settled, std::vector<core>& proposed)
      : settled_(settled), proposed_(proposed) {}

  void fail_spuriously(int cas) {
    core_step& failed = vary()[cas];
    failed.variant = 1;
    failed.take_value(failed.value);
  }

  void read_each_other_write(int read) {
    const core_step& step = settled_[read];
    if (step.source != core_step::none) {
      core_step& moved = vary()[read];
      moved.source = core_step::none;
      moved.rank = 0;
    }
    for (int write = 0; write < settled_.size(); ++write) {
      if (write == read || write == step.source || !settled_[write].writes ||
          settled_[write].access.address != step.access.address) {
        continue;
      }
      core_step& moved = vary()[read];
      moved.source = write;
      moved.take_value(settled_[write].written);
    }
  }

  // On other values the CAS may have matched these, and then could not share them with the updates.
  void fail_before_other_updates(int cas) {
    const core_step& step = settled_[cas];
    for (int at = step.source;
         at != core_step::none && settled_[at].is_read() && settled_[at].thread != step.thread;
         at = settled_[at].source) {
      const core_step& passed = settled_[at];
      if (step.access.writes_after(passed.value, 0)) continue;
      core_step& moved = vary()[cas];
      moved.source = passed.source;
      moved.rank = passed.rank;
      moved.take_value(passed.value);
    }
  }

  // One place at a time, since the variation is varied in its turn.
  void go_back_in_coherence(int access) {
    const core_step& step = settled_[access];
    if (step.is_read()) return read_older_write(access);
    if (!step.is_store()) return;
    int passed = write_before(access);
    while (passed != core_step::none && settled_[passed].is_read())
      passed = settled_[passed].source;
    if (passed == core_step::none || settled_[passed].thread == step.thread) return;
    core& varied = vary();
    std::swap(varied[access].rank, varied[passed].rank);
  }

 private:
  core& vary() { return proposed_.emplace_back(settled_); }

  // In coherence order, or none for a plain write.
  int write_before(int write) const {
    if (settled_[write].is_read()) return settled_[write].source;
    int found = core_step::none;
    std::uint64_t found_key = 0;
    for (int index = 0; index < settled_.size(); ++index) {
      const core_step& step = settled_[index];
      if (!step.writes || step.access.address != settled_[write].access.address) continue;
      const std::uint64_t key = settled_.coherence_key(index);
      if (key >= settled_[write].rank || key < found_key) continue;
      found = index;
      found_key = key;
    }
    return found;
  }

  void read_older_write(int read) {
    const int passed = settled_[read].source;
    if (passed == core_step::none || settled_[passed].thread == settled_[read].thread) return;
    core& varied = vary();
    for (core_step& next : varied.steps) {
      if (next.source == read && next.writes) next.source = passed;
    }
    core_step& moved = varied[read];
    moved.source = write_before(passed);
    moved.rank = settled_[passed].is_read() ? settled_[passed].rank : 0;
    moved.take_value(moved.source != core_step::none ? settled_[moved.source].written
                                                     : settled_[passed].value);
    if (moved.writes && settled_[passed].is_read()) varied[passed].source = read;
  }

  const core& settled_;
  std::vector<core>& proposed_;
};

}  // namespace

void note_synchronisation(core& unmoved) {
  for (int index = 0; index < unmoved.size(); ++index) {
    unmoved[index].had_acquired_from = acquired_from(unmoved, index);
  }
}

bool variation_marks::merge(core& settled, std::uint64_t identity) {
  std::vector<int> order(settled.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int index) { return std::pair(settled[index].thread, index); });
  auto [entry, has_grown] = known_.try_emplace(identity, order.size());
  for (std::size_t at = 0; at < order.size(); ++at) {
    core_step& step = settled[order[at]];
    marks& known = entry->second.at(at);
    step.is_extra = step.is_extra || known.is_extra;
    step.may_fail_anew = step.may_fail_anew || known.may_fail_anew;
    step.had_acquired_from |= known.had_acquired_from;
    const marks merged{step.is_extra, step.may_fail_anew, step.had_acquired_from};
    if (std::exchange(known, merged) != merged) has_grown = true;
  }
  return has_grown;
}

void propose_variations(const core& settled, std::uint32_t spurious_limit,
                        std::vector<core>& proposed) {
  variation_finder finder(settled, proposed);
  const step_flags on_cycle = cyclic_steps(settled);
  // A CAS that synchronises only if it succeeds may now fail. What follows it may then be staler.
  bool lost_synchronisation = false;
  for (int index = 0; index < settled.size(); ++index) {
    const core_step& step = settled[index];
    if (lost_synchronisation) finder.go_back_in_coherence(index);
    if (!step.is_read()) continue;
    if (step.may_fail_anew && step.writes && spurious_limit != 0) finder.fail_spuriously(index);
    if (on_cycle[index] && step.may_write() && !step.writes)
      finder.fail_before_other_updates(index);
    if (step.is_extra) finder.read_each_other_write(index);
    if (step.had_acquired_from != 0 &&
        (step.had_acquired_from & ~acquired_from(settled, index)) != 0) {
      lost_synchronisation = true;
    }
  }
}

}  // namespace fencepost::detail::exact
