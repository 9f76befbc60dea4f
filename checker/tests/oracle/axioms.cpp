#include "axioms.hpp"

#include <cstddef>

namespace fencepost::oracle {
namespace {

// [S]: the identity on the events that satisfy the predicate.
template <class Predicate>
relation only(const execution& graph, Predicate member) {
  relation made(graph.size());
  for (int e = 0; e < graph.size(); ++e) {
    if (member(graph.events[e])) made.add(e, e);
  }
  return made;
}

// A mutex is not an atomic object: a fence acquires nothing through a failed try_lock, and the
// order of seq_cst operations need not respect the mutex's own.
bool is_not_on_mutex(const event& e) { return !e.on_mutex; }

bool is_seq_cst(const event& e) { return e.order == std::memory_order_seq_cst; }
bool acquires(const event& e) { return e.acquires(); }
bool releases(const event& e) { return e.releases(); }

relation same_location(const execution& graph) {
  return relation::of(graph.size(), [&](int a, int b) {
    return !graph.events[a].is_fence() && graph.events[a].location == graph.events[b].location;
  });
}

struct base_relations {
  explicit base_relations(const execution& graph)
      : po(program_order(graph)), rf(graph.size()), co(graph.size()), fr(graph.size()) {
    relation reads(graph.size());
    for (int e = 0; e < graph.size(); ++e) {
      if (!graph.events[e].reads()) continue;
      rf.add(graph.events[e].source, e);
      reads.add(e, graph.events[e].source);
    }
    for (const std::vector<int>& writes : graph.coherence) {
      for (std::size_t later = 0; later < writes.size(); ++later) {
        for (std::size_t earlier = 0; earlier < later; ++earlier) {
          co.add(writes[earlier], writes[later]);
        }
      }
    }
    fr = reads * co - relation(graph.size()).or_identity();
  }

  relation po, rf, co, fr;
};

relation derive_happens_before(const execution& graph, const base_relations& base) {
  const relation atomic = only(graph, [](const event& e) { return e.atomic; });
  const relation rmw = only(graph, [](const event& e) { return e.reads() && e.writes; });
  const relation fence = only(graph, [](const event& e) { return e.is_fence(); });
  const relation no_mutex = only(graph, is_not_on_mutex);
  const relation release_sequence = atomic * (base.rf * rmw).transitive().or_identity();
  const relation synchronises_with =
      only(graph, releases) * (fence * base.po).or_identity() * release_sequence * base.rf *
      atomic * (no_mutex * base.po * fence).or_identity() * only(graph, acquires);
  return (base.po | synchronises_with).transitive();
}

relation partial_sc(const execution& graph, const base_relations& base, const relation& hb,
                    const relation& eco) {
  const relation no_mutex = only(graph, is_not_on_mutex);
  const relation sc = only(graph, is_seq_cst);
  const relation sc_fence = sc & only(graph, [](const event& e) { return e.is_fence(); });
  const relation loc = same_location(graph);
  const relation po_elsewhere = base.po - loc;
  const relation scb =
      base.po | po_elsewhere * hb * po_elsewhere | (hb & loc) | no_mutex * (base.co | base.fr);
  return (sc | sc_fence * hb) * scb * (sc | hb * sc_fence) |
         sc_fence * (hb | hb * no_mutex * eco * hb) * sc_fence;
}

}  // namespace

// Spawning and joining put each phase wholly before the next.
relation program_order(const execution& graph) {
  return relation::of(graph.size(), [&](int a, int b) {
    const event& first = graph.events[a];
    const event& second = graph.events[b];
    const bool within =
        first.inner_phase < second.inner_phase || first.inner_thread == second.inner_thread;
    return a < b && (first.phase < second.phase || (first.thread == second.thread && within));
  });
}

relation happens_before(const execution& graph) {
  return derive_happens_before(graph, base_relations(graph));
}

bool is_consistent(const execution& graph) {
  const base_relations base(graph);
  const relation hb = derive_happens_before(graph, base);
  const relation eco = (base.rf | base.co | base.fr).transitive();
  const bool coherent = (hb * eco.or_identity()).irreflexive();
  // A write between a read-modify-write and its source closes a cycle fr; co.
  const bool atomic = eco.irreflexive();
  return coherent && atomic && partial_sc(graph, base, hb, eco).acyclic();
}

bool has_race(const execution& graph) {
  const relation hb = happens_before(graph);
  for (int b = 0; b < graph.size(); ++b) {
    for (int a = 0; a < b; ++a) {
      const event& first = graph.events[a];
      const event& second = graph.events[b];
      const bool conflict = first.location == second.location && (first.writes || second.writes);
      if (conflict && !(first.atomic && second.atomic) && !hb(a, b) && !hb(b, a)) return true;
    }
  }
  return false;
}

}  // namespace fencepost::oracle
