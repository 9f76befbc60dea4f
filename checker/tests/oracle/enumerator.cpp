// Graphs grow by one event at a time, and are dropped as soon as they break an axiom, which no
// further event could mend. The first thread that can move does so. A read takes one of the writes
// that it has not yet been offered, or declines them all and waits for more. Each graph whose
// program order and reads-from are acyclic is therefore built in exactly one way.
#include "enumerator.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include "axioms.hpp"
#include "thread_state.hpp"

namespace fencepost::oracle {
namespace {

struct notification {
  int sent_at = event::none;
  bool all = false;
  bool spent = false;  // a notify_one that has picked its waiter
};

struct scheduled_thread {
  thread_state now{};
  int writes_offered = 0;  // the size of the graph when it last declined
  std::size_t notifications_offered = 0;
  int outdated_write = event::none;  // what it read before it was woken
};

struct search_node {
  execution graph{};
  int phase = event::none;
  std::vector<scheduled_thread> threads{};
  std::vector<notification> notifications{};
  std::string outcome{};  // of the phases that have ended
};

// [atomics.wait]: a write after the one that the waiter read must happen before the notification.
bool can_wake(const search_node& at, const notification& sent, const thread_state& waiter) {
  const event& read = at.graph.events[waiter.latest_event];
  if (sent.spent || at.graph.events[sent.sent_at].location != read.location) return false;
  const relation before = happens_before(at.graph);
  const std::vector<int>& writes = at.graph.coherence[read.location];
  return std::any_of(std::find(writes.begin(), writes.end(), read.source) + 1, writes.end(),
                     [&](int write) { return before(write, sent.sent_at); });
}

// Whether a thread that has stopped would stay so for ever.
bool stays_stopped(const search_node& at, thread_state thread) {
  if (thread.state == status::asleep) {
    return std::none_of(at.notifications.begin(), at.notifications.end(),
                        [&](const notification& sent) { return can_wake(at, sent, thread); });
  }
  if (thread.state != status::blocked) return thread.state == status::finished;
  thread.state = status::running;
  const int last = at.graph.final_value(location_of(thread.current()));
  return transitions(thread, last).front().after.state == status::blocked;
}

class enumerator {
 public:
  explicit enumerator(const program& subject) : subject_(subject) {}

  behaviours run() && {
    search_node start;
    for (int location = 0; location < all_locations; ++location) {
      start.graph.events.push_back(
          {.location = location, .writes = true, .on_mutex = location >= location_count});
      start.graph.coherence.push_back({location});
    }
    search(std::move(start));
    return std::move(found_);
  }

 private:
  void search(search_node at) {
    for (scheduled_thread& thread : at.threads) {
      if (thread.now.state == status::asleep) offer_notifications(at, thread);
      if (thread.now.state != status::running) continue;
      if (!reads_next(thread.now)) return step(at, thread.now, event::none);
      offer_writes(at, thread);
    }
    end_phase(std::move(at));
  }

  void offer_writes(const search_node& at, scheduled_thread& reader) {
    for (const int write : at.graph.coherence[location_of(reader.now.current())]) {
      if (write >= reader.writes_offered && write != reader.outdated_write) {
        step(at, reader.now, write);
      }
    }
    reader.writes_offered = at.graph.size();
  }

  // A notify_one that wakes this thread cannot wake another, which may then hang. The execution is
  // not counted, as it repeats one in which this thread never slept.
  void offer_notifications(const search_node& at, scheduled_thread& waiter) {
    for (std::size_t& i = waiter.notifications_offered; i < at.notifications.size(); ++i) {
      if (at.notifications[i].all || !can_wake(at, at.notifications[i], waiter.now)) continue;
      search_node next = at;
      next.notifications[i].spent = true;
      scheduled_thread& woken = next.threads[waiter.now.index];
      woken.now.state = status::running;
      woken.outdated_write = at.graph.events[waiter.now.latest_event].source;
      ++wake_ups_;
      search(std::move(next));
      --wake_ups_;
    }
  }

  void step(const search_node& at, const thread_state& thread, int source) {
    const operation op = thread.current();
    const int value = source == event::none ? 0 : at.graph.events[source].written;
    for (transition& way : transitions(thread, value)) {
      search_node next = at;
      if (makes_event(op.kind)) way.after.latest_event = at.graph.size();
      next.threads[thread.index] = {std::move(way.after)};
      if (op.kind == action::notify_one || op.kind == action::notify_all) {
        next.notifications.push_back({at.graph.size(), op.kind == action::notify_all});
      }
      if (!makes_event(op.kind)) {
        search(std::move(next));
        continue;
      }
      const bool plain = op.kind == action::plain_load || op.kind == action::plain_store;
      next.graph.events.push_back({at.phase, thread.index, location_of(op), !plain, way.order,
                                   source, way.written.has_value(), way.written.value_or(0),
                                   uses_mutex(op.kind)});
      place_last_event(std::move(next));
    }
  }

  void place_last_event(search_node at) {
    const event added = at.graph.events.back();
    if (!added.writes) {
      if (is_consistent(at.graph)) search(std::move(at));
      return;
    }
    std::vector<int>& writes = at.graph.coherence[added.location];
    writes.push_back(at.graph.size() - 1);
    for (std::size_t position = writes.size() - 1; position > 0; --position) {
      const bool follows_source = !added.reads() || writes[position - 1] == added.source;
      if (follows_source && is_consistent(at.graph)) search(at);
      std::swap(writes[position], writes[position - 1]);
    }
  }

  void end_phase(search_node at) {
    const auto every_thread = [&](auto holds) {
      return std::all_of(at.threads.begin(), at.threads.end(),
                         [&](const scheduled_thread& thread) { return holds(thread.now); });
    };
    // A thread that still runs declined every write in vain.
    if (!every_thread([](const thread_state& t) { return t.state != status::running; })) return;
    found_.races = found_.races || has_race(at.graph);
    if (every_thread([](const thread_state& t) { return t.state == status::finished; })) {
      if (wake_ups_ == 0) begin_next_phase(std::move(at));
    } else if (every_thread([&](const thread_state& t) { return stays_stopped(at, t); })) {
      found_.hangs = true;
    }
  }

  void begin_next_phase(search_node at) {
    for (const scheduled_thread& thread : at.threads) at.outcome += log_text(thread.now.log) + ' ';
    at.threads.clear();
    if (++at.phase == static_cast<int>(subject_.phases.size())) return count(at);
    const phase& scripts = subject_.phases[at.phase];
    for (const script& steps : scripts) {
      const int index = static_cast<int>(at.threads.size());
      at.threads.push_back({{&steps, index, scripts.size() > 1 ? subject_.spurious : 0}});
      at.threads.back().now.skip_to_operation();
    }
    search(std::move(at));
  }

  void count(const search_node& at) {
    std::array<int, location_count> final_values{};
    for (int i = 0; i < location_count; ++i) final_values[i] = at.graph.final_value(i);
    ++found_.outcomes[at.outcome + log_text(final_values)];
    ++found_.executions;
  }

  const program& subject_;
  behaviours found_;
  int wake_ups_ = 0;  // in the graph that is being built
};

}  // namespace

behaviours enumerate(const program& subject) { return enumerator(subject).run(); }

}  // namespace fencepost::oracle
