// The pacer on real threads.
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <thread>
#include <vector>

#include <fencepost/pacer.hpp>

#include "harness.hpp"

namespace {

using fencepost::pacer;
using fencepost::stress::require;
using fencepost::stress::worker;

constexpr int pacer_steps = 2000;

// One allocation of up to 16 words, by any kind of claim, of which some may be refunded. Sizes are
// even, so that a rate in halves gives taxes in whole words.
pacer::receipt allocate_paced(pacer& paced, worker& self) {
  const std::uint64_t words = 2 * (1 + self.below(8));
  pacer::receipt paid =
      self.one_in(2) ? paced.claim(words) : paced.try_claim(words).value_or(pacer::receipt{});
  self.maybe_yield(64);
  const std::int64_t tax = paid.tax();
  const std::int64_t refunded = paced.refund(paid, 2 * self.below(12));
  require(refunded >= 0 && refunded <= tax, "a refund returns no more than was paid");
  return paid;
}

// A discarded budget adds up exactly only if the two rates have one denominator.
void conserve_budget(auto& round, std::array<double, 2> rates) {
  constexpr int epochs = 41;  // one before the threads start
  pacer paced({.max_capacity = 1 << 20});
  paced.begin(0, rates[0]);
  // What each thread knows to have entered each epoch's budget. A report is not told its epoch.
  std::vector<std::array<std::int64_t, epochs + 1>> flows(round.threads());
  std::vector<std::int64_t> reported(round.threads());
  round.parallel([&](worker& self) {
    auto& flow = flows[self.index()];
    for (int step = 0; step < pacer_steps; ++step) {
      if (self.index() == 0 && step % (pacer_steps / (epochs - 1)) == 0) {
        const pacer::phase opened = paced.begin(self.below(4000), rates[self.below(2)]);
        flow[opened.epoch - 1] -= opened.discarded;
        flow[opened.epoch] += opened.budget;
      }
      const pacer::receipt paid = allocate_paced(paced, self);
      flow[paid.epoch()] -= paid.tax();
      const auto words = static_cast<std::int64_t>(self.below(6));
      paced.report_mark(words);
      reported[self.index()] += words;
    }
  });
  flows[0][epochs] -= paced.budget();
  std::int64_t unexplained = 0;
  for (int epoch = 0; epoch <= epochs; ++epoch) {
    std::int64_t sum = 0;
    for (const auto& flow : flows) sum += flow[epoch];
    require(sum <= 0, "no epoch has lost credit");
    unexplained -= sum;
  }
  std::int64_t total = 0;
  for (const std::int64_t words : reported) total += words;
  require(unexplained == total, "reports explain the rest of every budget");
  require(paced.progress() == static_cast<std::uint64_t>(total), "progress loses nothing");
}

}  // namespace

FENCEPOST_STRESS(pacer, conserves_budget_in_each_epoch) { conserve_budget(round, {1, 3}); }

FENCEPOST_STRESS(pacer, conserves_budget_at_fractional_rates) {
  conserve_budget(round, {0.5, 2.5});
}

FENCEPOST_STRESS(pacer, spends_exactly_the_untaxed_bytes) {
  pacer paced({.max_capacity = 1 << 20});
  paced.begin(pacer_steps * fencepost::pacer_word_bytes, 0.0003);
  std::atomic<int> allocated{0};
  round.parallel([&](worker& self) {
    int words = 0;
    for (; words <= pacer_steps && paced.try_claim(1); ++words) self.maybe_yield(64);
    allocated.fetch_add(words, std::memory_order_relaxed);
  });
  require(allocated.load() == pacer_steps, "no fraction of a word is lost or made");
}

FENCEPOST_STRESS(pacer, new_budget_pays_new_rate) {
  const auto rate_of = [](int epoch) { return 1 + epoch; };
  pacer paced({.max_capacity = 1 << 20});
  round.parallel([&](worker& self) {
    for (int step = 0; step < pacer_steps; ++step) {
      self.maybe_yield(256);
      if (self.index() == 0) {
        paced.begin(800, rate_of(step + 1));
        continue;
      }
      const pacer::receipt paid = paced.claim(1);
      // Two equal readings show that no setup had so much as stored its rate.
      if (paced.rate() != rate_of(paid.epoch()) || paced.epoch() != paid.epoch()) continue;
      require(paid.tax() == rate_of(paid.epoch()), "a live budget was charged at its own rate");
    }
  });
}

FENCEPOST_STRESS(pacer, unforced_claims_make_no_debt) {
  pacer paced({.max_capacity = 1 << 20});
  round.parallel([&](worker& self) {
    for (int step = 0; step < pacer_steps; ++step) {
      paced.report(self.below(4));
      self.maybe_yield(64);
      paced.try_claim(1 + self.below(8));
      require(paced.budget() >= 0, "the budget is never negative");
    }
  });
}

// A lost wake-up shows as a timeout, because every debt is paid long before the deadline. The
// sampler has no deadline, and sees it as a wait that never ends.
FENCEPOST_STRESS(pacer, wakes_every_waiter) {
  pacer paced({.max_capacity = 1 << 20,
               .max_delay = fencepost::stress::has_real_time
                                ? std::chrono::seconds(30)
                                : fencepost::pacer_options::no_deadline});
  std::atomic<int> allocating{round.threads() - 1};
  std::vector<std::int64_t> balances(round.threads());
  round.parallel([&](worker& self) {
    std::int64_t& balance = balances[self.index()];
    while (self.index() == 0 && allocating.load(std::memory_order_relaxed) != 0) {
      if (paced.budget() < 0) {
        paced.report(3);
        balance += 3;
      } else {
        std::this_thread::yield();
      }
      paced.notify_waiters();
    }
    if (self.index() == 0) return;
    for (int step = 0; step < 30; ++step) {
      const pacer::paced result = paced.pace(1 + self.below(8));
      require(result.waited < paced.options().max_delay, "a waiter is woken");
      balance -= result.paid.tax();
    }
    allocating.fetch_sub(1, std::memory_order_relaxed);
  });
  std::int64_t total = 0;
  for (const std::int64_t balance : balances) total += balance;
  require(paced.budget() == total, "the budget is reports less taxes");
}
