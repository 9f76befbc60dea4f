#include "analysis/liveness.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "consistency/coherence.hpp"

namespace fencepost::detail::exact {
namespace {

// Skips read-modify-writes that stored what they read, such as other failed test-and-sets, and the
// locks and unlocks of loops that poll under a mutex.
bool would_read_the_same_again(const event& read, const thread_waits& waits) {
  const std::vector<event*>& co = read.loc->co;
  const auto is_in_loop = [&](const event& write) {
    const thread_wait& writer = waits[write.thread];
    return writer.why == waiting::spinning && write.index > writer.mark;
  };
  // Loops that only get in each other's way, as those of std::lock can, need not do so again.
  const event& source = *read.source;
  if (source.thread != read.thread && is_in_loop(source) && source.value != co.back()->value)
    return false;
  return std::all_of(co.begin() + source.co_index + 1, co.end(), [&](const event* write) {
    return is_in_loop(*write) || (write->rmw && write->value == write->prev->value);
  });
}

bool spins_for_ever(const event_list& steps, std::uint32_t mark, const thread_waits& waits) {
  return std::ranges::all_of(steps.after(mark), [&](const event* step) {
    if (step->op == operation::choice || step->op == operation::pick || step->spurious)
      return false;
    return step->kind != event_kind::read || would_read_the_same_again(*step, waits);
  });
}

// A notify can end an atomic::wait only if a write later than the one waited on happens before it.
// A notify_one that could end a blocked wait may instead have been used up by another wait, one
// that had blocked on an older write. The waits stay blocked if every such notify can be matched
// with a blocking of its own.
class notify_matching {
 public:
  explicit notify_matching(const graph& searched) {
    for (const event& step : searched) {
      if (step.waits_by(wait_rule::while_equal)) waits_.push_back(&step);
      if (step.op == operation::notify_one || step.op == operation::notify_all) {
        notifies_.push_back(&step);
      }
    }
  }

  bool leaves_blocked(const std::vector<const event*>& blocked) {
    for (const event* notify : notifies_) {
      const std::uint32_t announced = latest_write_before(*notify);
      const bool could_wake = std::any_of(blocked.begin(), blocked.end(), [&](const event* wait) {
        return wait->loc == notify->loc && wait->source->co_index < announced;
      });
      tried_.clear();
      if (could_wake && (notify->op == operation::notify_all || !match(*notify))) return false;
    }
    return true;
  }

 private:
  using blocking = std::pair<const event*, std::uint32_t>;  // a wait, and the write it blocked on

  static std::uint32_t latest_write_before(const event& notify) {
    auto slot = static_cast<std::uint32_t>(notify.loc->co.size() - 1);
    while (!happens_before(*notify.loc->co[slot], notify)) --slot;
    return slot;
  }

  bool match(const event& notify) {
    const std::uint32_t announced = latest_write_before(notify);
    for (const event* wait : waits_) {
      if (wait->loc != notify.loc || wait->source->co_index < announced) continue;
      if (in_porf_prefix(*wait, notify)) continue;
      const std::uint32_t floor = coherence_floor(*wait->loc, *wait->prev);
      std::uint32_t slot = announced;
      while (slot > floor && wait->loc->co[slot - 1]->value != wait->access.expected) --slot;
      const blocking candidate{wait, slot - 1};
      if (slot <= floor || !tried_.insert(candidate).second) continue;
      const auto taken = matched_.find(candidate);
      if (taken == matched_.end() || match(*taken->second)) {
        matched_[candidate] = &notify;
        return true;
      }
    }
    return false;
  }

  std::vector<const event*> waits_;
  std::vector<const event*> notifies_;
  std::map<blocking, const event*> matched_;
  std::set<blocking> tried_;
};

}  // namespace

bool waits_for_ever(const graph& searched, const thread_waits& waits) {
  std::vector<const event*> atomic_waits;
  for (int thread = 0; thread < searched.thread_count(); ++thread) {
    const thread_wait& wait = waits[thread];
    if (wait.why == waiting::discarded) return false;
    if (wait.why == waiting::spinning &&
        !spins_for_ever(searched.events_of(thread), wait.mark, waits)) {
      return false;
    }
    if (wait.why != waiting::at_last_event) continue;
    const event& last = *searched.events_of(thread).back();
    const event& latest = *last.loc->co.back();
    if (last.waits_by(wait_rule::while_equal)) atomic_waits.push_back(&last);
    const bool waits_for_state =
        last.waits_by(wait_rule::until_equal) || last.waits_by(wait_rule::until_possible);
    if (waits_for_state && last.source != &latest) return false;
    if (last.waits_by(wait_rule::until_cleared) || last.waits_by(wait_rule::until_possible)) {
      const std::vector<event*>& co = last.loc->co;
      // A state that has passed still lets through a call that only looks at it.
      const auto wakes = [&](const event* write) {
        return !blocks(last, *write) && !last.access.writes_after(write->value, 0);
      };
      if (std::any_of(co.begin() + coherence_floor(*last.loc, *last.prev), co.end(), wakes)) {
        return false;
      }
    }
  }
  return atomic_waits.empty() || notify_matching(searched).leaves_blocked(atomic_waits);
}

}  // namespace fencepost::detail::exact
