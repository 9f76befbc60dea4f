#include "report/trace_story.hpp"

#include <algorithm>
#include <numeric>

namespace fencepost::detail {
namespace {

std::vector<int> seeds_of(const failure& failed, const trace_edges& edges) {
  std::vector<int> seeds;
  for (int index = 0; index < edges.size(); ++index) {
    if (edges[index].culprit) seeds.push_back(index);
  }
  // These are about what no thread did.
  const bool is_of_all = failed.kind == failure_kind::deadlock ||
                         failed.kind == failure_kind::livelock ||
                         failed.kind == failure_kind::leak || edges.whole().is_partial;
  if (seeds.empty() || strikes_between_steps(failed)) seeds.push_back(edges.last_of(failed.thread));
  // A thread that has taken no step may yet have read what the others wrote.
  if (is_of_all || seeds.back() < 0) {
    for (int thread = 0; thread < edges.threads(); ++thread) seeds.push_back(edges.last_of(thread));
  }
  return seeds;
}

// Others have relations that a trace does not hold.
bool can_be_reordered(const trace_step& step) {
  return step.overtakes < 0 && step.kind != step_kind::sleep && step.kind != step_kind::wake &&
         step.kind != step_kind::notify && step.kind != step_kind::call &&
         step.kind != step_kind::wait;
}

// Skips the writes that are not wanted.
std::vector<int> overwriters(const trace_edges& edges, const std::vector<bool>& wanted) {
  constexpr int unknown = -2;
  std::vector<int> found(edges.size(), unknown);
  std::vector<int> chain;
  for (int index = 0; index < edges.size(); ++index) {
    int next = index;
    for (; next >= 0 && found[next] == unknown && (next == index || !wanted[next]);
         next = edges.overwritten_by(next)) {
      found[next] = -1;
      chain.push_back(next);
    }
    for (const int each : chain) found[each] = next < 0 || wanted[next] ? next : found[next];
    chain.clear();
  }
  return found;
}

class interleaver {
 public:
  interleaver(const trace_edges& edges, const std::vector<bool>& past,
              const std::vector<int>& overwriter)
      : edges_(edges), waiting_(edges.threads()), earlier_(edges.size()), is_placed_(past) {
    is_placed_.flip();
    for (int index = edges.size() - 1; index >= 0; --index) {
      if (!past[index]) continue;
      waiting_[edges[index].thread].push_back(index);
      if (overwriter[index] >= 0) earlier_[overwriter[index]].push_back(index);
    }
  }

  std::vector<int> order() {
    std::vector<int> placed;
    for (int thread = next_thread(0); thread >= 0; thread = next_thread(thread)) {
      placed.push_back(waiting_[thread].back());
      is_placed_[placed.back()] = true;
      waiting_[thread].pop_back();
    }
    return placed;
  }

 private:
  // The thread of a step that must come before this thread's next, or -1.
  int needed_by(int thread) const {
    const int index = waiting_[thread].back();
    const int source = edges_.source(index);
    if (source >= 0 && !is_placed_[source]) return edges_[source].thread;
    for (const int each : edges_.follows(index)) {
      if (!is_placed_[each]) return edges_[each].thread;
    }
    return -1;
  }

  // Or of one that should, since it does not see that step's write.
  int awaited_by(int thread) {
    if (const int needed = needed_by(thread); needed >= 0) return needed;
    std::vector<int>& earlier = earlier_[waiting_[thread].back()];
    while (!earlier.empty() && is_placed_[earlier.back()]) earlier.pop_back();
    return earlier.empty() ? -1 : edges_[earlier.back()].thread;
  }

  int next_thread(int current) {
    if (!waiting_[current].empty() && awaited_by(current) < 0) return current;
    int first = -1;
    for (int thread = 0; thread < edges_.threads(); ++thread) {
      if (waiting_[thread].empty()) continue;
      if (awaited_by(thread) < 0) return thread;
      if (first < 0) first = thread;
    }
    if (first < 0) return -1;
    // The threads wait for each other in a ring, which one of its writes has to break.
    for (int hops = 0; hops < edges_.threads(); ++hops) first = awaited_by(first);
    int chosen = -1;
    for (int hops = 0; hops < edges_.threads(); ++hops, first = awaited_by(first)) {
      if (needed_by(first) < 0 && (chosen < 0 || first < chosen)) chosen = first;
    }
    return chosen >= 0 ? chosen : first;
  }

  const trace_edges& edges_;
  std::vector<std::vector<int>> waiting_;  // each thread's steps, last first
  std::vector<std::vector<int>> earlier_;  // the steps that a write overwrites
  std::vector<bool> is_placed_;
};

// Compilers evaluate f(a.get(), b.get()) in different orders, and adjacent plain reads commute.
void sort_plain_reads(const trace_edges& edges, std::vector<int>& steps) {
  const auto name_of = [&](int index) -> const std::string& {
    return edges.whole().locations.at(edges[index].location).name;
  };
  for (auto first = steps.begin(); first != steps.end();) {
    const auto last = std::find_if(first, steps.end(), [&](int index) {
      const trace_step& step = edges[index];
      return step.kind != step_kind::read || step.culprit || step.location < 0 ||
             step.thread != edges[*first].thread;
    });
    std::stable_sort(first, last,
                     [&](int one, int other) { return name_of(one) < name_of(other); });
    first = last == first ? last + 1 : last;
  }
}

}  // namespace

bool strikes_between_steps(const failure& failed) {
  return failed.kind == failure_kind::check || failed.kind == failure_kind::exception ||
         failed.kind == failure_kind::crash || failed.races_with_free ||
         ((failed.kind == failure_kind::data_race ||
           failed.kind == failure_kind::use_after_destroy) &&
          std::ranges::none_of(failed.trace.steps, &trace_step::culprit));
}

trace_story story_of(const failure& failed, const trace_edges& edges) {
  const auto is_told = [&](int index) {
    return !edges.is_statistic(index) && (edges[index].culprit || !is_lifetime_step(edges[index]));
  };
  trace_story story;
  story.is_cause.assign(edges.size(), false);
  edges.add_causes(seeds_of(failed, edges), story.is_cause);
  // A write that a read did not see is no cause of it, but may be just what went wrong.
  std::vector<int> unseen;
  for (int index = 0; index < edges.size(); ++index) {
    const int write = edges.overwritten_by(index);
    if (story.is_cause[index] && is_atomic_read(edges[index]) && write >= 0 && is_told(write)) {
      unseen.push_back(write);
    }
  }
  std::vector<bool> past = story.is_cause;
  edges.add_causes(std::move(unseen), past);

  std::vector<bool> told = past;
  bool reorders = !edges.whole().is_partial;
  for (int index = 0; index < edges.size(); ++index) {
    told[index] = past[index] && is_told(index);
    reorders = reorders && (!told[index] || can_be_reordered(edges[index]));
  }
  story.overwriter = overwriters(edges, told);
  story.steps.resize(edges.size());
  std::iota(story.steps.begin(), story.steps.end(), 0);
  if (reorders) story.steps = interleaver(edges, past, story.overwriter).order();
  std::erase_if(story.steps, [&](int index) { return !told[index]; });
  sort_plain_reads(edges, story.steps);
  story.position.assign(edges.size(), -1);
  for (int at = 0; at < std::ssize(story.steps); ++at) story.position[story.steps[at]] = at;
  return story;
}

}  // namespace fencepost::detail
