// Types with a planted bug that can be switched off, and their specifications.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <optional>
#include <set>
#include <vector>

#include <fencepost/scenario/specification.hpp>

namespace planted {

// A Treiber stack. Each thread has a spare node, and after that reuses the nodes that it popped: at
// once, which is the ABA bug, or never.
template <bool Recycles>
class stack {
 public:
  void push(fencepost::caller by) {
    node* added = take_node(spares_[by.thread]);
    added->value.set(by.id);
    node* top = top_.load(std::memory_order_relaxed);
    do {
      added->next.store(top, std::memory_order_relaxed);
    } while (!top_.compare_exchange_strong(top, added, std::memory_order_acq_rel));
  }

  std::optional<int> pop(fencepost::caller by) {
    node* top = top_.load(std::memory_order_acquire);
    while (top != nullptr &&
           !top_.compare_exchange_strong(top, top->next.load(std::memory_order_relaxed),
                                         std::memory_order_acq_rel)) {
    }
    if (top == nullptr) return std::nullopt;
    if (Recycles) spares_[by.thread].popped.push_back(top);
    return top->value.get();
  }

  // Bottom first. A damaged stack may be a cycle.
  std::vector<int> contents() const {
    std::vector<int> values;
    for (node* each = top_.load_plain(); each != nullptr && values.size() < 16;
         each = each->next.load_plain()) {
      values.insert(values.begin(), each->value.get());
    }
    return values;
  }

 private:
  struct node {
    fencepost::atomic<node*> next{nullptr};
    fencepost::cell<int> value{0};
  };

  struct spare_nodes {
    std::deque<node> made;
    std::deque<node*> popped;
  };

  static node* take_node(spare_nodes& own) {
    if (own.made.empty() || own.popped.empty()) return &own.made.emplace_back();
    node* reused = own.popped.front();
    own.popped.pop_front();
    return reused;
  }

  std::array<spare_nodes, 4> spares_;
  fencepost::atomic<node*> top_{nullptr};
};

template <bool Recycles>
fencepost::any_specification stack_calls() {
  using values = std::vector<int>;
  fencepost::specification<stack<Recycles>, values> spec(
      Recycles ? "planted::stack_calls<true>()" : "planted::stack_calls<false>()");
  spec.operation("push", &stack<Recycles>::push,
                 [](values& held, fencepost::caller by) { held.push_back(by.id); });
  spec.operation("pop", &stack<Recycles>::pop, [](values& held) -> std::optional<int> {
    if (held.empty()) return std::nullopt;
    const int top = held.back();
    held.pop_back();
    return top;
  });
  spec.final_state("contents", &stack<Recycles>::contents, [](const values& held) { return held; });
  return spec;
}

// Without retries, it takes a CAS that a neighbour disturbed for "already marked".
template <bool Retries>
class bitmap {
 public:
  bool mark(int index) {
    const unsigned bit = 1U << index;
    unsigned seen = word_.load(std::memory_order_relaxed);
    while ((seen & bit) == 0) {
      if (word_.compare_exchange_strong(seen, seen | bit, std::memory_order_relaxed)) return true;
      if (!Retries) break;
    }
    return false;
  }

  bool is_marked(int index) const {
    return (word_.load(std::memory_order_relaxed) >> index & 1) != 0;
  }

 private:
  fencepost::atomic<unsigned> word_{0};
};

template <bool Retries>
fencepost::any_specification bitmap_calls() {
  using marks = std::set<int>;
  fencepost::specification<bitmap<Retries>, marks> spec(Retries ? "planted::bitmap_calls<true>()"
                                                                : "planted::bitmap_calls<false>()");
  spec.operation(
      "mark", &bitmap<Retries>::mark,
      [](marks& set, int index) { return set.insert(index).second; }, fencepost::between(0, 31));
  spec.operation(
      "is_marked", &bitmap<Retries>::is_marked,
      [](const marks& set, int index) { return set.contains(index); }, fencepost::between(0, 31));
  return spec;
}

}  // namespace planted
