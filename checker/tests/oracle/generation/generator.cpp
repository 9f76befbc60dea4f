#include "generator.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <rapidcheck.h>

#include "shapes.hpp"

namespace fencepost::oracle {
namespace {

// The oracle's cost follows the number of graphs, and its relations hold 64 events.
constexpr double max_graphs = 6000;
constexpr std::size_t max_operations = 24;

bool may_write(action kind) {
  using enum action;
  return kind == store || kind == plain_store || kind == exchange || kind == fetch_add ||
         kind == spin_exchange || has_failure_order(kind);
}

// Interleavings of the writes and of the locks, times the sources of each read.
double graphs_at(const phase& scripts, int location) {
  double graphs = 1;
  int ordered = 0;
  int reads = 0;
  for (const script& steps : scripts) {
    int own = 0;
    for (const operation& op : steps) {
      if (op.location + (uses_mutex(op.kind) ? location_count : 0) != location) continue;
      const bool locks = op.kind == action::lock || op.kind == action::try_lock;
      if (may_write(op.kind) || locks) graphs *= static_cast<double>(++ordered) / ++own;
      if (op.kind == action::choose || op.kind == action::condition_wait) graphs *= 2;
      if (has_failure_order(op.kind) || op.kind == action::try_lock) graphs *= 2;
      if (op.kind == action::load || op.kind == action::spin_load || op.kind == action::wait)
        ++reads;
    }
  }
  for (; reads > 0; --reads) graphs *= ordered + 1;
  return graphs;
}

bool is_affordable(const program& subject) {
  double graphs = 1;
  std::size_t operations = 0;
  for (const phase& scripts : subject.phases) {
    for (const script& steps : scripts) operations += steps.size();
    if (scripts.size() == 1) continue;
    for (int i = 0; i < location_count + mutex_count; ++i) graphs *= graphs_at(scripts, i);
  }
  return graphs <= max_graphs && operations <= max_operations;
}

program draw_affordable(rc::Random& random) {
  for (;;) {
    program drawn = draw_program(random.next());
    if (is_affordable(drawn)) return drawn;
  }
}

struct position {
  std::size_t phase, thread, step;

  script& steps(program& subject) const { return subject.phases[phase][thread]; }
  operation& in(program& subject) const { return steps(subject)[step]; }
};

std::vector<position> positions(const program& subject) {
  std::vector<position> all;
  for (std::size_t p = 0; p < subject.phases.size(); ++p) {
    for (std::size_t t = 0; t < subject.phases[p].size(); ++t) {
      for (std::size_t s = 0; s < subject.phases[p][t].size(); ++s) all.push_back({p, t, s});
    }
  }
  return all;
}

bool is_stronger(std::memory_order order, std::memory_order than) {
  return order > than && (order != std::memory_order_release || than != std::memory_order_acquire);
}

// Each program that differs in one order, which has become stronger or else weaker.
std::vector<program> with_one_order_changed(program subject, bool stronger) {
  std::vector<program> changed;
  const auto vary = [&](std::memory_order& order, action kind) {
    const std::memory_order written = order;
    for (const std::memory_order other : legal_orders(kind)) {
      order = other;
      if (stronger ? is_stronger(other, written) : is_stronger(written, other)) {
        changed.push_back(subject);
      }
    }
    order = written;
  };
  for (const position& at : positions(subject)) {
    operation& op = at.in(subject);
    vary(op.order, op.kind);
    if (has_failure_order(op.kind)) vary(op.failure_order, action::load);
  }
  return changed;
}

program without(program subject, const position& at) {
  script& steps = at.steps(subject);
  steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(at.step));
  std::erase_if(subject.phases[at.phase], [](const script& each) { return each.empty(); });
  std::erase_if(subject.phases, [](const phase& each) { return each.empty(); });
  return subject;
}

rc::Seq<program> simpler_programs(const program& subject) {
  std::vector<program> simpler;
  for (const position& at : positions(subject)) {
    simpler.push_back(without(subject, at));
    program unguarded = subject;
    if (std::exchange(at.in(unguarded).when, guard::always) != guard::always) {
      simpler.push_back(std::move(unguarded));
    }
  }
  for (program& weaker : with_one_order_changed(subject, false))
    simpler.push_back(std::move(weaker));
  return rc::seq::fromContainer(std::move(simpler));
}

rc::Seq<strengthening> simpler_strengthenings(const strengthening& pair) {
  std::vector<strengthening> simpler;
  for (const position& at : positions(pair.weaker)) {
    simpler.push_back({without(pair.weaker, at), without(pair.stronger, at)});
  }
  return rc::seq::fromContainer(std::move(simpler));
}

}  // namespace

rc::Gen<program> programs() {
  return [](rc::Random random, int /*size*/) {
    return rc::shrinkable::shrinkRecur(draw_affordable(random), &simpler_programs);
  };
}

rc::Gen<strengthening> strengthenings() {
  return [](rc::Random random, int /*size*/) {
    const program weaker = draw_affordable(random);
    const std::vector<program> stronger = with_one_order_changed(weaker, true);
    return rc::shrinkable::shrinkRecur(
        strengthening{weaker,
                      stronger.empty() ? weaker : stronger[random.next() % stronger.size()]},
        &simpler_strengthenings);
  };
}

std::ostream& operator<<(std::ostream& out, const strengthening& shown) {
  return out << "weaker: " << shown.weaker << "stronger: " << shown.stronger;
}

}  // namespace fencepost::oracle
