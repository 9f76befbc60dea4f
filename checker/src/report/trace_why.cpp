#include "report/trace_why.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/trace_view.hpp"

namespace fencepost::detail {
namespace {

bool has_order(const trace_step& step, std::memory_order half) {
  return step.order == half || step.order == std::memory_order_acq_rel ||
         step.order == std::memory_order_seq_cst;
}

std::string noun_for(const trace_step& step) {
  switch (step.kind) {
    case step_kind::load:
      return "load";
    case step_kind::store:
      return "store";
    case step_kind::rmw:
      return step.detail;
    case step_kind::failed_cas:
      return "failed CAS";
    case step_kind::wait:
      return "wait";
    case step_kind::read:
      return "read";
    case step_kind::write:
      return "write";
    case step_kind::construct:
      return "construction";
    case step_kind::destroy:
      return "destruction";
    default:
      return "use";
  }
}

// A read through which one step leads to another, without happening before it.
struct broken_link {
  int write;
  int read;
  bool releases;
  bool acquires;
};

std::optional<broken_link> find_broken_link(const trace_edges& edges, int earlier, int later) {
  std::vector<bool> past(edges.size(), false);
  edges.add_causes({later}, past);
  struct thread_state {
    bool knows = false;  // `earlier` happens before its next step
    bool has_fenced = false;
    std::optional<broken_link> link{};
  };
  // Of a write: the one in its release sequence that `earlier` happens before.
  struct head {
    int write = -1;
    bool releases = false;
  };
  std::vector<thread_state> threads(edges.threads());
  std::vector<bool> knows(edges.size(), false);
  std::vector<head> heads(edges.size());
  for (int index = 0; index < edges.size(); ++index) {
    if (!past[index]) continue;
    const trace_step& step = edges[index];
    thread_state& own = threads[step.thread];
    own.knows = own.knows || index == earlier ||
                std::ranges::any_of(edges.follows(index), [&](int each) { return knows[each]; });
    knows[index] = own.knows;
    const head read = edges.source(index) >= 0 ? heads[edges.source(index)] : head{};
    const bool acquires = has_order(step, std::memory_order_acquire);
    const bool releases = has_order(step, std::memory_order_release);
    if (step.kind == step_kind::fence) {
      own.has_fenced = own.has_fenced || (own.knows && releases);
      if (own.link && acquires) own.link->acquires = true;
    }
    if (is_atomic_read(step) && read.write >= 0)
      own.link = {read.write, index, read.releases, acquires};
    if (own.knows) own.link.reset();
    if (step.kind == step_kind::rmw) heads[index] = read;
    if (own.knows && step.order && is_write(step) && !heads[index].releases) {
      heads[index] = {index, releases || own.has_fenced};
    }
  }
  if (const auto& own = threads[edges[later].thread].link) return own;
  const auto other =
      std::ranges::find_if(threads, [](const auto& each) { return each.link.has_value(); });
  return other != threads.end() ? other->link : std::nullopt;
}

class explainer {
 public:
  explainer(const failure& failed, const trace_edges& edges, const trace_story& story,
            const std::function<int(int)>& number_of)
      : failed_(failed), edges_(edges), story_(story), number_of_(number_of) {}

  std::string sentence() const {
    if (failed_.kind == failure_kind::misuse || story_.steps.empty()) return "";
    for (const auto reason :
         {&explainer::cycle, &explainer::unsynchronised_race, &explainer::unsynchronised_use,
          &explainer::stale_read, &explainer::unrelated_race, &explainer::endless_wait,
          &explainer::late_use, &explainer::freedom, &explainer::interleaving}) {
      if (std::string said = (this->*reason)(); !said.empty()) return said + '.';
    }
    return "";
  }

 private:
  std::string name(int index) const {
    const int location = edges_[index].location;
    return location < 0 ? "" : edges_.whole().locations.at(location).name;
  }
  std::string number(int index) const { return fmt::format("#{}", number_of_(index)); }
  std::string brief(int index) const {
    return fmt::format("the {} ({})", noun_for(edges_[index]), number(index));
  }
  std::string in_full(int index) const {
    return fmt::format("{}'s {} of {} ({})", thread_title(edges_[index].thread),
                       noun_for(edges_[index]), name(index), number(index));
  }

  template <class Predicate>
  int last_step(Predicate wanted) const {
    const auto found = std::find_if(story_.steps.rbegin(), story_.steps.rend(), wanted);
    return found != story_.steps.rend() ? *found : -1;
  }
  bool is_before(int one, int other) const { return story_.position[one] < story_.position[other]; }
  bool share_thread(int one, int other) const { return edges_[one].thread == edges_[other].thread; }

  std::string lack_in(const broken_link& link) const {
    const std::string write = brief(link.write) + " does not release";
    const std::string read = brief(link.read) + " does not acquire";
    const std::string lack = link.acquires ? write : link.releases ? read : write + " and " + read;
    return fmt::format("{} does not synchronise the threads: {}", name(link.read), lack);
  }

  // The way to `later` may lead through other threads, and be broken again in each.
  std::string lacks_from(broken_link link, int later) const {
    constexpr int most_links = 3;
    std::string said = lack_in(link);
    for (int links = 1; links < most_links && !share_thread(link.read, later); ++links) {
      const std::optional<broken_link> next = find_broken_link(edges_, link.read, later);
      if (!next || !is_before(link.read, next->read)) break;
      link = *next;
      said += "; and after that, " + lack_in(link);
    }
    return said;
  }

  std::string cycle() const {
    std::vector<std::string> said;
    for (const bool is_needed : {true, false}) {
      for (const int index : story_.steps) {
        const trace_step& step = edges_[index];
        if (step.overtakes < 0 || step.closes_cycle != is_needed || said.size() == 2) continue;
        if (story_.position[step.overtakes] < 0) continue;
        said.push_back(fmt::format(
            "{} takes effect before its earlier {} of {} ({}), because the {} does not release "
            "and the {} does not acquire (either would prevent it)",
            in_full(index), noun_for(edges_[step.overtakes]), name(step.overtakes),
            number(step.overtakes), noun_for(step), noun_for(edges_[step.overtakes])));
      }
      if (!said.empty()) break;
    }
    return fmt::format("{}", fmt::join(said, "; and "));
  }

  // The earlier and the later of the steps at fault. A free is no step.
  std::pair<int, int> conflict() const {
    const auto culprit = [&](bool is_own) {
      return last_step([&](int index) {
        return edges_[index].culprit && (edges_[index].thread == failed_.thread) == is_own;
      });
    };
    if (failed_.kind != failure_kind::data_race) return {-1, -1};
    return {culprit(false),
            failed_.races_with_free ? edges_.last_of(failed_.thread) : culprit(true)};
  }
  std::string later_of_race(int later) const {
    return failed_.races_with_free ? thread_title(failed_.thread) + "'s free" : brief(later);
  }

  std::string unsynchronised_race() const {
    const auto [earlier, later] = conflict();
    if (earlier < 0 || later < 0) return "";
    const std::optional<broken_link> link = find_broken_link(edges_, earlier, later);
    if (!link) return "";
    return fmt::format("nothing orders {} before {}, because {}", in_full(earlier),
                       later_of_race(later), lacks_from(*link, later));
  }

  // A race with an allocation or a function's return, which are no steps.
  std::string unsynchronised_use() const {
    if (failed_.kind != failure_kind::data_race || conflict().first >= 0) return "";
    const int read = last_step([&](int index) {
      const int source = edges_.source(index);
      return edges_[index].thread == failed_.thread && is_atomic_read(edges_[index]) &&
             source >= 0 && !share_thread(source, index) && story_.position[source] >= 0 &&
             !edges_[index].synchronises;
    });
    const auto link = read < 0 ? std::nullopt : find_broken_link(edges_, edges_.source(read), read);
    return link ? lack_in(*link) : "";
  }

  std::string unrelated_race() const {
    const auto [earlier, later] = conflict();
    if (earlier < 0 || (later < 0 && !failed_.races_with_free)) return "";
    return fmt::format(
        "nothing orders {} and {}: no lock, and no atomic that one thread writes after its access "
        "and the other reads before its own",
        in_full(earlier), later_of_race(later));
  }

  // Empty if seq_cst orders the thread's write before its later read.
  std::string missing_fence(int write, int read) const {
    const auto is_sc = [&](int index) { return edges_[index].order == std::memory_order_seq_cst; };
    if (is_sc(write) && is_sc(read)) return "";
    for (int index = read; index > write; index = edges_.previous(index)) {
      if (edges_[index].kind == step_kind::fence && is_sc(index)) return "";
    }
    return fmt::format("between {} and {}", number(write), number(read));
  }

  // Each of two threads writes and then reads, and neither sees the other's write.
  std::string store_buffering(int read, int missed) const {
    const auto partner = std::ranges::find_if(story_.steps, [&](int index) {
      const int write = story_.overwriter[index];
      return is_atomic_read(edges_[index]) && share_thread(index, missed) &&
             is_before(missed, index) && write >= 0 && share_thread(write, read) &&
             is_before(write, read);
    });
    if (partner == story_.steps.end()) return "";
    const int unseen = story_.overwriter[*partner];
    std::vector<std::string> gaps{missing_fence(missed, *partner), missing_fence(unseen, read)};
    std::erase(gaps, "");
    if (gaps.empty()) return "";
    return fmt::format(
        ", and {} does not see {} either; forbidding that takes seq_cst orders, or a seq_cst "
        "fence {}",
        in_full(*partner), brief(unseen), fmt::join(gaps, " and another "));
  }

  std::string stale_read() const {
    const auto misses = [&](int index) {
      return edges_[index].order && story_.missed_by(index) >= 0;
    };
    // The last that has a cause to name, of the last few.
    constexpr int most_tried = 8;
    int tried = 0;
    for (auto each = story_.steps.rbegin(); each != story_.steps.rend() && tried < most_tried;
         ++each) {
      if (!misses(*each)) continue;
      ++tried;
      const int missed = story_.missed_by(*each);
      const std::optional<broken_link> link = find_broken_link(edges_, missed, *each);
      const std::string cause =
          link ? ", because " + lacks_from(*link, *each) : store_buffering(*each, missed);
      if (!cause.empty()) return staleness(*each) + cause;
    }
    const int last = last_step(misses);
    return last < 0
               ? ""
               : staleness(last) + ", since neither release and acquire nor seq_cst orders the two";
  }

  std::string staleness(int index) const {
    const int missed = story_.missed_by(index);
    if (is_write(edges_[index])) {
      return fmt::format("{} takes effect before {}, which overwrites it", in_full(index),
                         brief(missed));
    }
    return fmt::format("{} is stale and misses {}", in_full(index), brief(missed));
  }

  std::string wait_at(int index) const {
    const trace_step& step = edges_[index];
    const std::string waiter = thread_title(step.thread);
    const auto last_by_another = [&](auto wanted) {
      return last_step([&](int each) {
        return edges_[each].location == step.location && !share_thread(each, index) &&
               wanted(edges_[each]);
      });
    };
    if (step.kind == step_kind::failed_lock && story_.position[std::max(step.reads_from, 0)] >= 0 &&
        step.reads_from >= 0) {
      return fmt::format("{} needs {} ({}), which {} locked ({}) and never unlocks", waiter,
                         name(index), number(index), thread_title(edges_[step.reads_from].thread),
                         number(step.reads_from));
    }
    if (failed_.kind == failure_kind::livelock || step.kind == step_kind::call) {
      return fmt::format("{} waits for {} to change ({}), and no thread is left to change it",
                         waiter, name(index), number(index));
    }
    const int notify =
        last_by_another([](const trace_step& each) { return each.kind == step_kind::notify; });
    if (notify < 0) {
      return fmt::format("{} waits on {} ({}), which no other thread notifies", waiter, name(index),
                         number(index));
    }
    return fmt::format(
        "{} waits on {} ({}), and the last notify ({}) {}", waiter, name(index), number(index),
        number(notify),
        is_before(notify, index) ? "came before it began to" : "does not end that wait");
  }

  std::string endless_wait() const {
    constexpr std::size_t most_waiters = 3;
    if (failed_.kind != failure_kind::deadlock && failed_.kind != failure_kind::livelock) return "";
    std::vector<std::string> said;
    for (const int index : story_.steps) {
      if (edges_[index].culprit && edges_[index].location >= 0 && said.size() < most_waiters) {
        said.push_back(wait_at(index));
      }
    }
    return fmt::format("{}", fmt::join(said, "; "));
  }

  std::string late_use() const {
    if (failed_.kind != failure_kind::use_after_destroy) return "";
    const int use = last_step([&](int index) { return edges_[index].culprit; });
    const int end = last_step([&](int index) { return edges_[index].culprit && index != use; });
    if (use < 0) return "";
    return fmt::format("{} comes after {}, and nothing keeps the object alive for it", in_full(use),
                       end >= 0 ? brief(end) : "its memory is freed");
  }

  std::string freedom() const {
    const int index = last_step([&](int each) {
      return story_.is_cause[each] &&
             (edges_[each].spurious || edges_[each].detail == "spuriously");
    });
    if (index < 0) return "";
    return fmt::format(
        "{}'s {} {} ({}) {}, as it may", thread_title(edges_[index].thread),
        edges_[index].spurious ? "weak CAS of" : "wait on", name(index), number(index),
        edges_[index].spurious ? "fails although the value matches" : "ends with no notify");
  }

  // The last write that comes between a thread's read and its next write of the same location.
  std::string interference() const {
    std::vector<int> last_reads(edges_.whole().locations.size() * edges_.threads(), -1);
    int read = -1;
    int write = -1;
    for (const int index : story_.steps) {
      const trace_step& step = edges_[index];
      if (step.location < 0) continue;
      int& last = last_reads[step.location * edges_.threads() + step.thread];
      const int other = last >= 0 ? story_.overwriter[last] : -1;
      if ((is_write(step) || step.kind == step_kind::failed_cas) && other >= 0 &&
          !share_thread(other, index) && is_before(other, index)) {
        read = last;
        write = index;
      }
      last = step.kind == step_kind::load || step.kind == step_kind::read ? index : -1;
    }
    if (read < 0) return "";
    return fmt::format("{} comes between {}'s {} ({}) and its {} ({})",
                       in_full(story_.overwriter[read]), thread_title(edges_[read].thread),
                       noun_for(edges_[read]), number(read), noun_for(edges_[write]),
                       number(write));
  }

  // The last CAS that succeeds on a value which, since its thread's previous step, another thread
  // has changed and put back. One that acquires is most likely taking a lock.
  std::string restored_value() const {
    std::vector<int> previous(edges_.threads(), -1);
    std::vector<int> overwritten(edges_.size(), -1);  // the last update before each write
    std::array<int, 3> found{-1, -1, -1};
    for (const int index : story_.steps) {
      const trace_step& step = edges_[index];
      if (step.kind == step_kind::rmw && story_.overwriter[index] >= 0)
        overwritten[story_.overwriter[index]] = index;
      const int own = std::exchange(previous[step.thread], index);
      const int source = edges_.source(index);
      const int change = source >= 0 ? overwritten[source] : -1;
      if (step.kind == step_kind::rmw && step.detail.ends_with("CAS") &&
          !has_order(step, std::memory_order_acquire) && own >= 0 && change >= 0 &&
          !share_thread(change, index) && !share_thread(source, index) && is_before(own, change) &&
          edges_[change].read == step.read && edges_[change].written != step.read) {
        found = {index, change, source};
      }
    }
    if (found[0] < 0) return "";
    return fmt::format("{} succeeds on a value that was changed ({}) and put back ({}) meanwhile",
                       in_full(found[0]), number(found[1]), number(found[2]));
  }

  // The last read whose value another thread wrote, or was about to.
  std::string last_exchange() const {
    const auto is_foreign = [&](int read, int write) {
      return write > edges_.first_spawn() && story_.position[write] >= 0 &&
             !share_thread(read, write);
    };
    const int read = last_step([&](int index) {
      return story_.is_cause[index] &&
             (is_atomic_read(edges_[index]) || edges_[index].kind == step_kind::read) &&
             (is_foreign(index, edges_.source(index)) ||
              is_foreign(index, story_.overwriter[index]));
    });
    if (read < 0) return "";
    const int source = edges_.source(read);
    const bool is_early = !is_foreign(read, source);
    const int write = is_early ? story_.overwriter[read] : source;
    return fmt::format("{} {} {}'s {} ({})", in_full(read), is_early ? "comes before" : "sees",
                       thread_title(edges_[write].thread), noun_for(edges_[write]), number(write));
  }

  std::string interleaving() const {
    if (edges_.first_spawn() < 0 || edges_.whole().is_partial ||
        failed_.kind == failure_kind::data_race)
      return "";
    std::string detail = restored_value();
    if (detail.empty()) detail = interference();
    if (detail.empty()) detail = last_exchange();
    return "no read is stale, so stronger orders would not help" +
           (detail.empty() ? "" : ": " + detail);
  }

  const failure& failed_;
  const trace_edges& edges_;
  const trace_story& story_;
  const std::function<int(int)>& number_of_;
};

}  // namespace

std::string explain_failure(const failure& failed, const trace_edges& edges,
                            const trace_story& story, const std::function<int(int)>& number_of) {
  return explainer(failed, edges, story, number_of).sentence();
}

}  // namespace fencepost::detail
