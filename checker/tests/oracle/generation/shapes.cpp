#include "shapes.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <random>
#include <span>
#include <utility>

namespace fencepost::oracle {
namespace {

// Where the shapes keep plain data. Their atomic locations are the lowest ones.
constexpr int payload = location_count - 1;

class author {
 public:
  explicit author(std::uint64_t seed) : random_(seed) {}

  program draw() {
    program made{.spurious = pick({0, 1, 1, 1, 2})};
    if (chance(15)) made.phases.push_back(mixture(1, 2));
    made.phases.push_back(shaped_phase());
    if (chance(20)) made.phases.push_back(mixture(1, 2));
    if (chance(20)) made.phases.push_back(chance(50) ? rmw_chain() : shaped_phase());
    return made;
  }

 private:
  using enum action;

  phase shaped_phase() {
    const auto shape = pick({&author::any_mixture, &author::cycle, &author::cycle, &author::cycle,
                             &author::cycle, &author::release_into_seq_cst, &author::mixed_access,
                             &author::rmw_chain, &author::publication, &author::publication,
                             &author::locking, &author::signalling, &author::waiting});
    seq_cst_percent_ = pick({0, 0, 30});
    phase made = (this->*shape)();
    for (int extra = pick({0, 0, 0, 1, 1, 2}); extra > 0; --extra) {
      script& steps = made[below(made.size())];
      steps.insert(steps.begin() + below(steps.size() + 1), anything(2));
    }
    for (std::size_t i = made.size(); i > 1; --i) std::swap(made[i - 1], made[below(i)]);
    return made;
  }

  phase any_mixture() { return mixture(2 + below(3), 5 + below(5)); }

  phase mixture(int threads, int operations) {
    phase made(threads);
    const int locations = 1 + below(3);
    for (int i = 0; i < operations; ++i) {
      made[i < threads ? i : below(threads)].push_back(anything(locations));
    }
    return made;
  }

  // Each thread ends on the location where the next begins, and one of the two accesses writes:
  // store buffering, message passing, 2+2W, IRIW, RWC, Z6.U and their relatives.
  phase cycle() {
    phase made(pick({2, 2, 3, 3, 3, 4}));
    const int fence_percent = pick({0, 0, 50, 100, 100});
    seq_cst_percent_ = fence_percent == 100 ? 0 : pick({50, 80, 90});
    int location = 0;
    bool after_write = chance(50);
    const bool ends_in_write = after_write;
    for (script& steps : made) {
      const bool last = &steps == &made.back();
      steps.push_back(access(!after_write || chance(35), location));
      if (!last && location > 0 && steps.back().kind != load && chance(after_write ? 15 : 50)) {
        after_write = true;
        continue;
      }
      if (chance(fence_percent)) steps.push_back(mostly_seq_cst_fence());
      if (chance(12)) steps.push_back(access(chance(50), pick({location, payload})));
      location = last ? 0 : location + 1;
      after_write = last ? ends_in_write : chance(55);
      steps.push_back(access(after_write, location));
    }
    // A bystander's read makes the explorer reach the same cycles by revisiting.
    if (made.size() < 4 && chance(35)) made.push_back({{load, below(2)}});
    return made;
  }

  // Synchronisation orders two seq_cst accesses only if it begins and ends at other locations.
  phase release_into_seq_cst() {
    seq_cst_percent_ = 90;
    const int flag = below(3);
    const int second = pick({1, 1, 2});
    phase made{{access(true, 0), make(store, flag)},
               {make(load, flag), access(chance(25), second)},
               {access(true, second), access(chance(25), 0)}};
    made[0].back().order = std::memory_order_release;
    if (chance(70)) made[1].front().order = std::memory_order_acquire;
    return made;
  }

  // Whether an atomic access races with a plain one to its location depends on its source.
  phase mixed_access() {
    phase made(pick({2, 3, 3}));
    made[0].push_back(make(pick({plain_store, plain_load}), 0));
    for (script& steps : made) {
      const bool first = &steps == &made.front();
      steps.push_back(make(pick({first ? store : load, exchange, fetch_add, strong_cas}), 0));
      if (chance(80)) steps.back().order = steps.back().failure_order = std::memory_order_seq_cst;
    }
    return made;
  }

  phase rmw_chain() {
    phase made(2 + below(3));
    for (script& steps : made) {
      for (int count = 1 + below(2); count > 0; --count) {
        const action kind =
            pick({exchange, fetch_add, strong_cas, weak_cas, weak_cas, store, load});
        steps.push_back(make(kind, chance(80) ? 0 : 1));
      }
    }
    return made;
  }

  // Whether the payload races depends on release sequences, fences and failure orders.
  phase publication() {
    phase made(pick({2, 3, 3, 4}));
    const bool plain = chance(60);
    const bool relayed = made.size() > 2 && chance(40);
    made[0].push_back(make(plain ? plain_store : store, payload));
    send(made[0], 0);
    if (chance(35)) made[0].push_back(access(true, 0));
    receive(made[1], relayed ? 1 : 0);
    // An acquire fence has to look past this read.
    if (!plain && chance(50)) made[1].insert(made[1].begin() + 1, make(load, 2));
    made[1].push_back(plain ? guarded(make(pick({plain_load, plain_store}), payload))
                            : make(load, payload));
    if (relayed) {
      receive(made[2], 0);
      send(made[2], 1);
      made[2].back().when = guard::if_nonzero;
    }
    for (std::size_t i = relayed ? 3 : 2; i < made.size(); ++i) {
      made[i].push_back(make(pick({strong_cas, strong_cas, fetch_add, store}), 0));
      // These two write nothing that could pass for the flag.
      if (made[i].back().kind == strong_cas) made[i].back().expected = 1;
      if (made[i].back().kind == fetch_add) made[i].back().operand = 0;
    }
    return made;
  }

  void send(script& steps, int flag) {
    const bool fenced = chance(35);
    if (fenced) steps.push_back(make(fence, 0));
    steps.push_back(access(true, flag));
    if (!fenced && chance(75)) steps.back().order = std::memory_order_release;
  }

  void receive(script& steps, int flag) {
    steps.push_back(make(pick({load, load, load, exchange, strong_cas, weak_cas}), flag));
    if (chance(35)) {
      steps.push_back(make(fence, 0));
    } else if (chance(70)) {
      steps.back().order = steps.back().failure_order = std::memory_order_acquire;
    }
  }

  phase locking() {
    phase made(pick({2, 2, 3}));
    const bool spin_lock = chance(35);
    const int fence_percent = pick({0, 0, 70});
    for (script& steps : made) {
      if (chance(20 + fence_percent)) steps.push_back(access(chance(70), 0));
      if (chance(fence_percent)) steps.push_back(mostly_seq_cst_fence());
      if (spin_lock) {
        spin_locked_section(steps);
      } else {
        mutex_section(steps, chance(85) ? 0 : 1);
      }
      if (chance(fence_percent)) steps.push_back(mostly_seq_cst_fence());
      if (chance(20 + fence_percent)) steps.push_back(access(chance(30), 0));
    }
    return made;
  }

  void mutex_section(script& steps, int outer) {
    const bool trying = chance(35);
    steps.push_back(make(trying ? try_lock : lock, outer));
    if (!trying && chance(30)) steps.push_back(make(lock, 1 - outer));
    steps.push_back(make(pick({plain_load, plain_store}), payload - outer));
    if (trying) steps.back().when = guard::if_nonzero;
    steps.push_back(make(unlock, outer));
  }

  void spin_locked_section(script& steps) {
    const std::memory_order taking = chance(85) ? std::memory_order_acquire : order_for(exchange);
    steps.push_back({pick({spin_exchange, spin_exchange, spin_cas}), 1, taking, 1, 0});
    steps.push_back(make(pick({plain_load, plain_store}), payload));
    if (chance(25)) return;
    steps.push_back({store, 1, chance(85) ? std::memory_order_release : order_for(store), 0});
  }

  phase signalling() {
    phase made(pick({2, 3, 3}));
    made[0] = {make(lock, 0), make(plain_store, payload)};
    for (int count = pick({0, 1, 1, 1, 1, 2, 2}); count > 0; --count) {
      made[0].push_back(make(pick({signal_one, signal_one, signal_all}), 0));
    }
    for (script& steps : std::span(made).subspan(1)) {
      steps = {make(lock, 0), make(plain_load, payload), make(condition_wait, 0)};
      steps.back().when = chance(90) ? guard::if_zero : guard::always;
      steps.push_back(make(chance(50) ? plain_load : fetch_add, payload));
      if (chance(50)) steps.push_back(make(signal_one, 0));
    }
    return made;
  }

  phase waiting() {
    phase made(pick({2, 3, 3, 4}));
    made[0].push_back(make(store, 1));
    made[0].push_back(make(pick({store, exchange, fetch_add}), 0));
    for (int count = pick({0, 1, 1, 1, 1, 2, 2}); count > 0; --count) {
      const int before_write = chance(10) ? 1 : 0;
      made[0].insert(made[0].end() - before_write,
                     make(pick({notify_one, notify_one, notify_all}), 0));
    }
    for (script& steps : std::span(made).subspan(1)) {
      steps.push_back(make(pick({wait, wait, wait, spin_load, spin_load, load}), 0));
      steps.back().expected = 0;
      if (chance(25)) steps.push_back(make(notify_one, 0));
      if (chance(60)) steps.push_back(access(chance(30), chance(75) ? 1 : 0));
    }
    return made;
  }

  operation anything(int locations) {
    const action kind =
        chance(82) ? pick({load, load, load, store, store, store, exchange, fetch_add, strong_cas,
                           weak_cas, fence})
                   : pick({choose, choose, choose, discard, discard, plain_load, plain_store,
                           spin_load, spin_cas, wait, notify_all, lock, try_lock, unlock});
    operation made = make(kind, below(uses_mutex(kind) ? mutex_count : locations));
    return kind == discard || chance(20) ? guarded(made, pick({guard::if_zero, guard::if_nonzero}))
                                         : made;
  }

  operation access(bool writes, int location) {
    if (chance(80)) return make(writes ? store : load, location);
    return make(writes ? pick({exchange, fetch_add}) : pick({strong_cas, weak_cas, fetch_add}),
                location);
  }

  operation mostly_seq_cst_fence() {
    return {fence, 0, chance(80) ? std::memory_order_seq_cst : order_for(fence)};
  }

  // Stores write distinct values, so that outcomes tell sources apart.
  operation make(action kind, int location) {
    operation made{kind, location, order_for(kind)};
    int& latest = latest_values_[location];
    made.expected = chance(40) ? 0 : below(latest + 2);
    if (kind == fetch_add) made.operand = 1;
    if (kind == store || kind == plain_store || kind == exchange || has_failure_order(kind)) {
      made.operand = ++latest;
    }
    if (has_failure_order(kind)) made.failure_order = order_for(load);
    return made;
  }

  static operation guarded(operation op, guard when = guard::if_nonzero) {
    op.when = when;
    return op;
  }

  std::memory_order order_for(action kind) {
    const std::span<const std::memory_order> legal = legal_orders(kind);
    if (legal.empty()) return std::memory_order_relaxed;
    return chance(seq_cst_percent_) ? legal.back() : legal[below(legal.size())];
  }

  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  bool chance(int percent) { return below(100) < percent; }

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }

  std::mt19937_64 random_;
  std::array<int, location_count> latest_values_{};
  int seq_cst_percent_ = 0;
};

}  // namespace

program draw_program(std::uint64_t seed) { return author(seed).draw(); }

}  // namespace fencepost::oracle
