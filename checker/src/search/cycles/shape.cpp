#include "search/cycles/shape.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

#include "support/hash.hpp"

namespace fencepost::detail::exact {
namespace {

template <class Visitor>
void for_each_cause(const core& shaped, int index, Visitor visit) {
  shaped.for_each_before(index, visit);
  if (shaped[index].source != core_step::none) visit(shaped[index].source);
}

// Takes away the steps that nothing follows, until none is left.
step_flags steps_before_cycles(const core& shaped) {
  std::vector<int> followers(shaped.size());
  for (int index = 0; index < shaped.size(); ++index) {
    for_each_cause(shaped, index, [&](int cause) { ++followers[cause]; });
  }
  std::vector<int> ends;
  for (int index = 0; index < shaped.size(); ++index) {
    if (followers[index] == 0) ends.push_back(index);
  }
  step_flags kept(shaped.size(), true);
  while (!ends.empty()) {
    const int index = ends.back();
    ends.pop_back();
    kept[index] = false;
    for_each_cause(shaped, index, [&](int cause) {
      if (--followers[cause] == 0) ends.push_back(cause);
    });
  }
  return kept;
}

class run_order {
 public:
  explicit run_order(const core& shaped) : core_(shaped), done_(shaped.size()) {
    for (int index = shaped.size() - 1; index >= 0; --index) {
      pending_[shaped[index].thread].push_back(index);
      threads_ |= thread_bit(shaped[index].thread);
    }
    order_.reserve(shaped.size());
  }

  // Shorter than the core if there is none.
  const std::vector<int>& find() {
    while (take_ready_steps() || take_early_read(&run_order::is_relaxed) ||
           take_early_read(&run_order::needs_only_value))
      continue;
    return order_;
  }

 private:
  void take(std::vector<int>& pending) {
    done_[pending.back()] = true;
    order_.push_back(pending.back());
    pending.pop_back();
  }

  bool take_ready_steps() {
    const std::size_t before = order_.size();
    for (const int thread : each_thread(threads_)) {
      std::vector<int>& pending = pending_[thread];
      while (!pending.empty() && is_next(pending.back()) && has_its_inputs(pending.back())) {
        take(pending);
      }
    }
    return order_.size() != before;
  }

  bool take_early_read(bool (run_order::*may_be_early)(const core_step&) const) {
    for (const int thread : each_thread(threads_)) {
      std::vector<int>& pending = pending_[thread];
      if (pending.empty() || !is_next(pending.back())) continue;
      const core_step& step = core_[pending.back()];
      if (!step.is_read() || !(this->*may_be_early)(step)) continue;
      take(pending);
      return true;
    }
    return false;
  }

  bool is_relaxed(const core_step& read) const {
    return !read.acquires() && read.access.may_be_overtaken();
  }

  // A read that acquires nothing from the writes that have yet to run. A cycle may have no other
  // read to begin at, if its relaxed one is followed by an acquire in the same release sequence.
  bool needs_only_value(const core_step& read) const {
    if (read.access.rule.waits == wait_rule::until_equal || read.access.rule.keeps_order)
      return false;
    int length = 0;
    for (int write = read.source; write != core_step::none; write = core_[write].source) {
      if (++length > core_.size() || core_[write].access.rule.ends_release_sequence) return false;
      // An early read can acquire from a write that has run only if its outcome does not matter.
      if (core_.may_release(write) && (!done_[write] || read.access.may_be_overtaken()))
        return false;
    }
    return true;
  }

  bool is_next(int index) const {
    bool ready = true;
    core_.for_each_before(index, [&](int earlier) { ready = ready && done_[earlier]; });
    return ready;
  }

  bool has_its_inputs(int index) const {
    const core_step& step = core_[index];
    if (step.is_read() && !step.acquires()) {
      return step.source == core_step::none || done_[step.source];
    }
    if (step.is_read()) return has_release_sequence(step);
    if (step.kind != event_kind::fence || !step.acquires()) return true;
    for (int at = step.prev; at != core_step::none && core_[at].thread == step.thread;
         at = core_[at].prev) {
      if (core_[at].is_read() && !has_release_sequence(core_[at])) return false;
    }
    return true;
  }

  // Whether every write from which the read may acquire has run.
  bool has_release_sequence(const core_step& read) const {
    if (read.source != core_step::none && !done_[read.source] && read.acquires()) return false;
    int length = 0;
    for (int write = read.source; write != core_step::none; write = core_[write].source) {
      if (++length > core_.size() || (!done_[write] && core_.may_release(write))) return false;
    }
    return true;
  }

  const core& core_;
  step_flags done_;
  std::array<std::vector<int>, thread_numbers> pending_;  // the next one last
  thread_set threads_ = 0;
  std::vector<int> order_;
};

// A step is named by the way to it from the model's first.
std::vector<std::uint64_t> names_of_steps(const core& shaped) {
  std::vector<std::uint64_t> names(shaped.size());
  for (int index = 0; index < shaped.size(); ++index) {
    const core_step& step = shaped[index];
    if (step.prev == core_step::none) {
      names[index] = 1;
      continue;
    }
    const core_step& before = shaped[step.prev];
    const thread_set self_and_elders = before.children & (thread_bit(step.thread + 1) - 1);
    names[index] = hash_with(names[step.prev],
                             before.thread != step.thread ? std::popcount(self_and_elders) : 0);
  }
  return names;
}

}  // namespace

step_flags cyclic_steps(const core& shaped) {
  step_flags cyclic = steps_before_cycles(shaped);
  for (bool changed = true; std::exchange(changed, false);) {
    for (int index = 0; index < shaped.size(); ++index) {
      if (!cyclic[index]) continue;
      bool follows_cycle = false;
      for_each_cause(shaped, index,
                     [&](int cause) { follows_cycle = follows_cycle || cyclic[cause]; });
      cyclic[index] = follows_cycle;
      changed = changed || !follows_cycle;
    }
  }
  return cyclic;
}

bool restrict_to_cycles(core& shaped) {
  const step_flags kept = steps_before_cycles(shaped);
  std::vector<int> order;
  order.reserve(kept.size());
  for (int index = 0; index < shaped.size(); ++index) {
    if (kept[index]) order.push_back(index);
  }
  return !order.empty() && (order.size() == kept.size() || shaped.rearrange(order));
}

bool order_to_run(core& shaped) {
  run_order finder(shaped);
  const std::vector<int>& order = finder.find();
  return order.size() == shaped.steps.size() && shaped.rearrange(order);
}

std::uint64_t identity_of(const core& shaped) {
  const std::vector<std::uint64_t> names = names_of_steps(shaped);
  std::uint64_t sum = 0;
  std::vector<std::tuple<const void*, std::uint64_t, int>> stores;
  for (int index = 0; index < shaped.size(); ++index) {
    const core_step& step = shaped[index];
    std::uint64_t hash =
        hash_with(names[index], static_cast<unsigned>(step.op) << 8 | step.variant);
    if (step.source != core_step::none) hash = hash_with(hash, names[step.source]);
    if (step.kind == event_kind::choice) hash = hash_with(hash, step.value);
    if (step.is_store()) stores.emplace_back(step.access.address, step.rank, index);
    sum += hash;
  }
  std::sort(stores.begin(), stores.end());
  for (std::size_t later = 1; later < stores.size(); ++later) {
    const auto& [address, rank, index] = stores[later - 1];
    if (address != std::get<0>(stores[later])) continue;
    sum += hash_with(~names[index], names[std::get<2>(stores[later])]);
  }
  return sum;
}

std::uint64_t identity_with_values(const core& shaped) {
  std::uint64_t hash = identity_of(shaped);
  for (const core_step& step : shaped.steps) {
    hash = hash_with(hash, step.thread << 3 | (step.writes ? 4 : 0) | (step.is_extra ? 2 : 0) |
                               (step.may_fail_anew ? 1 : 0));
    hash = hash_with(hash_with(hash, step.value), step.written);
    if (step.had_acquired_from != 0) hash = hash_with(hash, step.had_acquired_from);
    hash = hash_with(hash, reinterpret_cast<std::uintptr_t>(step.access.address) * 31 +
                               reinterpret_cast<std::uintptr_t>(step.at));
  }
  return hash;
}

}  // namespace fencepost::detail::exact
