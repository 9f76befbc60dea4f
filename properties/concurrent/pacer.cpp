// Generated scenarios of <fencepost/pacer.hpp>. Within an epoch it has a reference; across setups
// it promises only invariants. It publishes no payload, so a missing release shows in those.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <fencepost/pacer.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using fencepost::finished_call;
using fencepost::history;
using fencepost::one_of;
using fencepost::pacer;

// Starts in epoch 1, with the flag down. Each thread keeps its last receipt.
struct paced_heap {
  static constexpr int untaxed_words = 2;

  explicit paced_heap(const fencepost::scenario& calls) : receipts(calls.threads.size() + 1) {
    begin(1);
    paced.notify_waiters();
  }

  void begin(int rate) { paced.begin(untaxed_words * fencepost::pacer_word_bytes, rate); }

  // The epoch, the tax, and whether the budget covered it.
  std::vector<std::int64_t> keep(caller by, pacer::receipt paid) {
    const pacer::receipt& kept = receipts[by.thread] = std::move(paid);
    return {kept.epoch(), kept.tax(), kept.covered() ? 1 : 0};
  }

  std::vector<std::int64_t> claim(caller by, int words) { return keep(by, paced.claim(words)); }
  std::vector<std::int64_t> pace(caller by, int words) { return keep(by, paced.pace(words).paid); }

  std::vector<std::int64_t> try_claim(caller by, int words) {
    std::optional<pacer::receipt> paid = paced.try_claim(words);
    return paid ? keep(by, std::move(*paid)) : std::vector<std::int64_t>();
  }

  // Of one word. Returns the claim's epoch and the tax that came back.
  std::vector<std::int64_t> refund(caller by) {
    return {receipts[by.thread].epoch(), paced.refund(receipts[by.thread], 1)};
  }

  // The epoch that a notifier sees, if the flag was up.
  std::optional<int> notify() {
    return paced.notify_waiters() ? std::optional<int>(paced.epoch()) : std::nullopt;
  }

  pacer paced{{.max_capacity = 8000}};
  std::vector<pacer::receipt> receipts;
};

struct budget_ledger {
  struct payment {
    std::int64_t epoch = 0;
    std::int64_t tax = 0;
  };

  explicit budget_ledger(const fencepost::scenario& calls) : last(calls.threads.size() + 1) {}

  void begin(int new_rate) {
    ++epoch;
    rate = new_rate;
    budget = paced_heap::untaxed_words * rate;
  }

  std::vector<std::int64_t> claim(caller by, int words) {
    last[by.thread] = {epoch, words * rate};
    budget -= words * rate;
    return {epoch, words * rate, budget >= 0 ? 1 : 0};
  }

  std::vector<std::int64_t> try_claim(caller by, int words) {
    return budget >= words * rate ? claim(by, words) : std::vector<std::int64_t>();
  }

  std::vector<std::int64_t> refund(caller by) {
    payment& paid = last[by.thread];
    const std::int64_t amount = paid.epoch == epoch ? std::min(rate, paid.tax) : 0;
    paid.tax -= amount;
    budget += amount;
    return {paid.epoch, amount};
  }

  std::int64_t epoch = 1;
  std::int64_t rate = 1;
  std::int64_t budget = paced_heap::untaxed_words;
  std::vector<payment> last;
};

fencepost::any_specification one_epoch_calls() {
  fencepost::specification<paced_heap, budget_ledger> spec("one_epoch_calls()");
  const one_of words{1, 2};
  const auto budget = [](paced_heap& heap) { return heap.paced.budget(); };
  spec.operation("claim", &paced_heap::claim, &budget_ledger::claim, words).weight(2);
  spec.operation("try_claim", &paced_heap::try_claim, &budget_ledger::try_claim, words).weight(2);
  spec.operation("pace", &paced_heap::pace, &budget_ledger::claim, words);
  spec.operation("refund", &paced_heap::refund, &budget_ledger::refund).weight(2);
  spec.operation(
          "report", [](paced_heap& heap, int work) { heap.paced.report(work); },
          [](budget_ledger& ledger, int work) { ledger.budget += work; }, words)
      .weight(2);
  spec.operation("budget", budget, &budget_ledger::budget);
  spec.operation("notify", &paced_heap::notify);
  spec.operation("begin", &paced_heap::begin, &budget_ledger::begin, one_of{1, 3}).quiescent();
  spec.final_state("budget", budget, &budget_ledger::budget);
  return spec;
}

bool last_epoch_balances(paced_heap& heap, const history& calls) {
  const auto rate = static_cast<std::int64_t>(heap.paced.rate());
  std::int64_t expected = paced_heap::untaxed_words * rate;
  for (const finished_call& each : calls) {
    const std::vector<std::int64_t>& result = each.result.values();
    if (result.size() < 2 || result[0] != heap.paced.epoch()) continue;
    if (each.operation() == "refund") {
      expected += result[1];
    } else if (result[1] == each.argument(0) * rate) {
      expected -= result[1];
    } else {
      return false;
    }
  }
  return heap.paced.budget() == expected;
}

bool last_setup_is_notified(paced_heap& heap, const history& calls) {
  std::int64_t newest = heap.notify().value_or(1);
  for (const finished_call& each : calls) {
    if (each.operation() != "notify" || each.result.values().empty()) continue;
    newest = std::max(newest, each.result.value());
    if (each.by.thread != 0) fencepost::reach("notified");
  }
  return newest == heap.paced.epoch();
}

fencepost::any_specification changing_epoch_calls() {
  fencepost::specification<paced_heap> spec("changing_epoch_calls()");
  spec.operation("begin", &paced_heap::begin, one_of{2, 3}).one_thread().weight(3);
  spec.operation("claim", &paced_heap::claim, one_of{1, 3});
  spec.operation("try_claim", &paced_heap::try_claim, one_of{1, 2});
  spec.operation("refund", &paced_heap::refund);
  spec.operation("notify", &paced_heap::notify);
  spec.invariant("the budget is the last setup's, less taxes at its rate, plus their refunds",
                 last_epoch_balances);
  spec.invariant("a notifier sees the last setup, or the flag is still up", last_setup_is_notified);
  return spec;
}

const scenario_property one_epoch_property("pacer_in_one_epoch", one_epoch_calls, 20,
                                           {.shape = {.parallel_calls = 4}});
const scenario_property changing_epoch_property(
    "pacer_across_setups", changing_epoch_calls, 5,
    {.shape = {.parallel_calls = 4}, .model = {.must_reach = {"notified"}, .spurious = 0}});

}  // namespace
