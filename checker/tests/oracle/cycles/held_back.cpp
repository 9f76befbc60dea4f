#include "held_back.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

namespace fencepost::oracle::cycles {
namespace {

constexpr int event_of(int step_index) { return location_limit + step_index; }

int index_of(const step& wanted, const std::vector<step>& steps) {
  const auto found = std::find_if(steps.begin(), steps.end(),
                                  [&](const step& each) { return each.is_same_as(wanted); });
  return found == steps.end() ? event::none : static_cast<int>(found - steps.begin());
}

// Gives one read another value. The others return what they did, but for those that are new, and
// those that read an initial value or their own thread's store. These see what the thread last saw
// there, as it may now have stored something else.
class one_change final : public read_policy {
 public:
  one_change(const std::vector<step>& steps, const execution& graph, int changed, int value)
      : steps_(steps), graph_(graph), changed_(changed), value_(value) {}

  int value_for(const step& reader, int latest) override {
    const int index = last_ = recorded(reader);
    if (index == changed_) return value_;
    if (index == event::none || steps_[index].made.location != reader.made.location) return latest;
    reached_ = std::max(reached_, index);
    const event& source = graph_.events[graph_.events[event_of(index)].source];
    const bool is_initial = source.phase == event::none;
    return is_initial || in_one_stretch(source, reader.made) ? latest : steps_[index].read;
  }

  bool fails_spuriously(const step& /*cas*/) override {
    return last_ != event::none && steps_[last_].spurious;
  }

 private:
  // The same read, or one like it in the other arm of a branch.
  int recorded(const step& reader) const {
    const int same = index_of(reader, steps_);
    if (same != event::none) return same;
    for (int i = reached_ + 1; i < static_cast<int>(steps_.size()); ++i) {
      const step& each = steps_[i];
      const bool alike = each.kind == reader.kind && each.made.location == reader.made.location;
      if (alike && in_one_stretch(each.made, reader.made)) return i;
    }
    return event::none;
  }

  const std::vector<step>& steps_;
  const execution& graph_;
  int changed_;
  int value_;
  int reached_ = changed_;  // the last recorded read that has been used
  int last_ = event::none;  // what stood for the latest read
};

// Where the other run makes the write: at the same statement, or else at one that only that run
// writes there at, as when both arms of a branch store the same.
int counterpart(const step& write, const std::vector<step>& steps, const std::vector<step>& other) {
  const auto does_the_same = [&](const step& each) {
    return each.made.writes && each.made.location == write.made.location &&
           each.made.written == write.made.written && in_one_stretch(each.made, write.made);
  };
  const int same = index_of(write, other);
  if (same != event::none && does_the_same(other[same])) return same;
  for (std::size_t i = 0; i < other.size(); ++i) {
    if (!does_the_same(other[i])) continue;
    const int before = index_of(other[i], steps);
    const bool wrote_there = before != event::none && steps[before].made.writes &&
                             steps[before].made.location == write.made.location;
    if (!wrote_there) return static_cast<int>(i);
  }
  return event::none;
}

// The statement no longer writes there, but another makes the same write in both runs. The two
// cannot be told apart, so the explorer may take either for the other.
bool has_twin(const step& write, const std::vector<step>& other) {
  const int same = index_of(write, other);
  if (same != event::none && other[same].made.location == write.made.location) return false;
  return std::any_of(other.begin(), other.end(), [&](const step& each) {
    return each.made.writes && each.kind == write.kind && in_one_stretch(each.made, write.made) &&
           each.made.location == write.made.location && each.made.written == write.made.written;
  });
}

// A CAS is the same step whether or not it succeeds.
std::vector<std::array<int, 3>> atomic_steps(const std::vector<step>& steps, int after, int last) {
  std::vector<std::array<int, 3>> taken;
  for (int i = after + 1; i <= last; ++i) {
    const step& each = steps[i];
    if (!each.made.atomic) continue;
    taken.push_back(
        {static_cast<int>(each.kind), each.made.location, static_cast<int>(each.by->order)});
  }
  return taken;
}

relation held_by_orders(const execution& graph, const relation& po) {
  return relation::of(graph.size(), [&](int a, int b) {
    const event& read = graph.events[a];
    const event& write = graph.events[b];
    if (!read.reads() || !write.writes || (a != b && !po(a, b))) return false;
    if (read.location == write.location || read.acquires() || write.releases()) return true;
    // A spawn or a join is a release that an acquire reads.
    if (!in_one_stretch(read, write)) return true;
    return std::any_of(graph.events.begin() + a, graph.events.begin() + b,
                       [](const event& between) { return between.is_fence(); });
  });
}

struct effects {
  relation on_write;  // another value for the read changes the write
  relation on_steps;  // it changes the atomic steps on the way to the write
};

void try_other_values(const listing& subject, const std::vector<step>& steps,
                      const execution& graph, int read, effects& found) {
  const event& reader = steps[read].made;
  const int limit = holds_pointer(reader.location) ? block_count + 1 : number_limit;
  for (int value = 0; value < limit; ++value) {
    if (value == steps[read].read) continue;
    // The explorer may miss a dependency that only some other value shows, and so allow more.
    const bool is_surely_tried =
        holds_pointer(reader.location) || value == 0 || value == (steps[read].read ^ 1);
    one_change policy(steps, graph, read, value);
    const std::vector<step> other = run(subject, policy);
    for (int write = read + 1; write < static_cast<int>(steps.size()); ++write) {
      if (!steps[write].made.writes || !in_one_stretch(reader, steps[write].made)) continue;
      const int again = counterpart(steps[write], steps, other);
      if (again == event::none) {
        relation& effect =
            !is_surely_tried || has_twin(steps[write], other) ? found.on_steps : found.on_write;
        effect.add(event_of(read), event_of(write));
      } else if (atomic_steps(steps, read, write) != atomic_steps(other, read, again)) {
        found.on_steps.add(event_of(read), event_of(write));
      }
    }
  }
}

}  // namespace

standing judge_cycles(const listing& subject, const std::vector<step>& steps,
                      const execution& graph) {
  const relation po = program_order(graph);
  const relation rf =
      relation::of(graph.size(), [&](int a, int b) { return graph.events[b].source == a; });
  if ((po | rf).acyclic()) return standing::acyclic;

  effects found{relation(graph.size()), relation(graph.size())};
  for (int read = 0; read < static_cast<int>(steps.size()); ++read) {
    if (steps[read].reads && !steps[read].made.on_mutex) {
      try_other_values(subject, steps, graph, read, found);
    }
  }
  const relation rfe = rf - po;
  const relation held_back = held_by_orders(graph, po) | found.on_write;
  if (!(held_back * rfe).acyclic()) return standing::forbidden;
  return ((held_back | found.on_steps) * rfe).acyclic() ? standing::steady : standing::unsteady;
}

}  // namespace fencepost::oracle::cycles
