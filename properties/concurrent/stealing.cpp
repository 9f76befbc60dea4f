// Generated scenarios of <fencepost/work_deque.hpp>.
#include <algorithm>
#include <array>
#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include <fencepost/work_deque.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;

// An item is the number of the call that pushed it. Its pusher and its taker both write its
// payload, so a missing release, or a second taker, is a race.
template <std::size_t Capacity>
struct deque_of_payloads {
  void push(caller by) {
    payloads[by.id].set(7);
    deque.push(by.id);
  }

  std::optional<int> pop() { return use(deque.pop()); }

  std::optional<int> steal(caller by) {
    const std::optional<int> item = use(deque.steal());
    if (item && by.thread != 0) fencepost::reach("stolen");
    return item;
  }

  std::vector<int> pop_the_rest() {
    std::vector<int> items;
    while (const std::optional<int> item = pop()) items.push_back(*item);
    return items;
  }

  std::optional<int> use(std::optional<int> item) {
    if (!item) return item;
    fencepost::check(payloads[*item].get() == 7, "the item is whole, and is taken once");
    payloads[*item].set(0);
    return item;
  }

  fencepost::work_deque<int> deque{{.capacity = Capacity}};
  std::array<fencepost::cell<int>, 16> payloads;
};

struct plain_deque {
  void push(caller by) { items.push_front(by.id); }

  std::optional<int> pop() {
    if (items.empty()) return {};
    const int item = items.front();
    items.pop_front();
    return item;
  }

  std::optional<int> steal() {
    if (items.empty()) return {};
    const int item = items.back();
    items.pop_back();
    return item;
  }

  std::vector<int> pop_the_rest() const { return {items.begin(), items.end()}; }

  std::deque<int> items;  // the newest first
};

fencepost::any_specification roomy_deque_calls() {
  using subject = deque_of_payloads<16>;
  fencepost::specification<subject, plain_deque> spec("roomy_deque_calls()");
  spec.operation("push", &subject::push, &plain_deque::push).one_thread().weight(3);
  spec.operation("pop", &subject::pop, &plain_deque::pop).one_thread().weight(2);
  spec.operation("steal", &subject::steal, [](plain_deque& plain, caller) { return plain.steal(); })
      .weight(3);
  spec.final_state("items", &subject::pop_the_rest, &plain_deque::pop_the_rest);
  return spec;
}

// An overflow gives up the order, so there is no reference.
fencepost::any_specification overflowing_deque_calls() {
  using subject = deque_of_payloads<2>;
  fencepost::specification<subject> spec("overflowing_deque_calls()");
  spec.operation("push", &subject::push).one_thread().weight(5);
  spec.operation("pop", &subject::pop).one_thread().weight(2);
  spec.operation("steal", &subject::steal).weight(3);
  spec.invariant("no item is lost", [](subject& s, const fencepost::history&) {
    if (s.deque.overflow_size() != 0) fencepost::reach("overflowed");
    s.pop_the_rest();
    return std::ranges::all_of(s.payloads, [](const auto& payload) { return payload.get() == 0; });
  });
  return spec;
}

const scenario_property roomy_deque_property("work_deque", roomy_deque_calls, 4,
                                             {.shape = {.parallel_calls = 6},
                                              .model = {.must_reach = {"stolen"}}});
const scenario_property overflowing_deque_property(
    "work_deque_overflow", overflowing_deque_calls, 4,
    {.shape = {.setup_calls = 4, .parallel_calls = 6},
     .model = {.must_reach = {"stolen", "overflowed"}}});

}  // namespace
