// Generated scenarios of <fencepost/intrusive_stack.hpp>, against a vector.
#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include <fencepost/epoch.hpp>
#include <fencepost/intrusive_stack.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using fencepost::scenario;
using stack_values = std::vector<int>;  // bottom first

struct parcel : fencepost::stack_node<parcel> {
  // The write makes a second taker of the same node race with the first.
  int unwrap() {
    const int value = payload.get();
    payload.set(-1);
    return value;
  }

  fencepost::cell<int> payload;
};

struct parcel_stack {
  explicit parcel_stack(const scenario& calls) : made(calls.threads.size() + 1) {}

  parcel* wrap(caller by, int value) {
    parcel& fresh = made[by.thread].emplace_back();
    fresh.payload.set(value);
    return &fresh;
  }

  stack_values pop_all() {
    stack_values values;
    for (parcel* each = stack.pop_all(); each != nullptr; each = each->next()) {
      values.insert(values.begin(), each->unwrap());
    }
    return values;
  }

  std::vector<std::deque<parcel>> made;
  fencepost::intrusive_stack<parcel> stack;
};

// Each thread pushes the node that it last popped again, after the grace period that the stack
// asks for. The setup and the teardown borrow the first thread's handle.
struct recycling_stack : parcel_stack {
  explicit recycling_stack(const scenario& calls)
      : parcel_stack(calls), epochs(std::max<std::size_t>(calls.threads.size(), 1)) {
    for (std::size_t i = 0; i < epochs.max_handles(); ++i) readers.emplace_back(epochs);
  }

  bool push(caller by) {
    parcel* node = std::exchange(spares[by.thread], nullptr);
    if (node == nullptr) return stack.push(wrap(by, by.id));
    epochs.synchronize();
    if (by.thread != 0) fencepost::reach("recycled");
    node->payload.set(by.id);
    return stack.push(node);
  }

  std::optional<int> pop(caller by) {
    parcel* node = nullptr;
    {
      const fencepost::read_section section(readers[std::max(by.thread - 1, 0)]);
      node = stack.pop();
    }
    if (node == nullptr) return std::nullopt;
    spares[by.thread] = node;
    return node->unwrap();
  }

  fencepost::epoch_domain epochs;
  std::deque<fencepost::epoch_domain::handle> readers;
  std::vector<parcel*> spares = std::vector<parcel*>(made.size());
};

bool push_value(stack_values& values, caller by) {
  values.push_back(by.id);
  return values.size() == 1;
}

std::optional<int> pop_value(stack_values& values) {
  if (values.empty()) return std::nullopt;
  const int top = values.back();
  values.pop_back();
  return top;
}

stack_values pop_values(stack_values& values) { return std::exchange(values, {}); }

fencepost::any_specification stack_calls() {
  fencepost::specification<parcel_stack, stack_values> spec("stack_calls()");
  spec.operation(
          "push", [](parcel_stack& s, caller by) { return s.stack.push(s.wrap(by, by.id)); },
          push_value)
      .weight(2);
  spec.operation(
      "prepend",
      [](parcel_stack& s, caller by) {
        parcel* lower = s.wrap(by, by.id);
        parcel* upper = s.wrap(by, 100 + by.id);
        upper->set_next(lower);
        return s.stack.prepend(upper, lower);
      },
      [](stack_values& values, caller by) {
        const bool was_empty = push_value(values, by);
        values.push_back(100 + by.id);
        return was_empty;
      });
  spec.operation(
          "pop",
          [](parcel_stack& s) {
            parcel* node = s.stack.pop();
            return node != nullptr ? std::optional(node->unwrap()) : std::nullopt;
          },
          pop_value)
      .weight(3);
  spec.operation("pop_all", &parcel_stack::pop_all, pop_values);
  spec.operation(
      "empty", [](parcel_stack& s) { return s.stack.empty(); },
      [](stack_values& values) { return values.empty(); });
  spec.final_state(
      "size", [](parcel_stack& s) { return s.stack.size(); },
      [](stack_values& values) { return values.size(); });
  spec.final_state("contents", &parcel_stack::pop_all, pop_values);
  return spec;
}

fencepost::any_specification recycling_stack_calls() {
  fencepost::specification<recycling_stack, stack_values> spec("recycling_stack_calls()");
  spec.operation("push", &recycling_stack::push, push_value);
  spec.operation("pop", &recycling_stack::pop, pop_value);
  spec.final_state("contents", &recycling_stack::pop_all, pop_values);
  return spec;
}

// Three threads, spurious failures and load buffering together cost minutes for one scenario, so
// each of these has two of them. Some models have all three.
const scenario_property stack_property("stack", stack_calls, 3,
                                       {.shape = {.parallel_calls = 4}, .model = {.spurious = 0}});
const scenario_property spurious_property("stack_of_two_threads", stack_calls, 3,
                                          {.shape = {.threads = 2, .parallel_calls = 4}});
const scenario_property acyclic_property("stack_under_rc11", stack_calls, 3,
                                         {.shape = {.parallel_calls = 4},
                                          .model = {.memory_model = "rc11"}});
const scenario_property recycling_property("recycling_stack", recycling_stack_calls, 20,
                                           {.shape = {.threads = 2},
                                            .model = {.must_reach = {"recycled"}, .spurious = 0}});

}  // namespace
