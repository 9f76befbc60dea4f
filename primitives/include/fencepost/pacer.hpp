// An allocation pacer: collector work earns credit, and allocation spends it and stalls briefly
// when in debt. Heap sizes are in bytes; work, allocations, taxes and the budget in 8-byte words.
//
// One thread at a time calls the begin_* setups. Every other call is safe from any thread at any
// time, during a setup too, and only pace() and notify_waiters() can block.
//
// Each setup opens an epoch with a budget and a tax rate of its own, and forgives any debt.
//  - Within an epoch, budget = initial + reports + refunds - taxes, short of pacer_limits. It keeps
//    fractions of a word, so the tax on some words is the same however they are split into claims.
//  - try_claim() never creates debt.
//  - No claim leaves the current budget charged at another epoch's rate. One that overlaps a setup
//    may be charged wrongly to a budget that a setup then discards, and other threads may see its
//    first charge for the moment before it is corrected.
//  - A report never credits more than its words. It may credit fewer to a budget that a setup then
//    discards.
//  - A refund lands in its claim's epoch or nowhere, and leaves paid the tax on the words kept.
//    Epochs repeat after 65,536 setups: keep no receipt that long.
//  - Every setup and every rise out of debt raises a flag. The notify_waiters() that lowers it
//    wakes every waiter, and both see that budget or a later one: no wake-up is lost.
//
// The pacer publishes none of its callers' data.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include <fencepost/pacer/packing.hpp>
#include <fencepost/pacer/policy.hpp>
#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class pacer {
 public:
  // What a setup did.
  struct phase {
    std::uint16_t epoch;
    std::int64_t budget;
    double rate;
    std::int64_t discarded;  // the last epoch's closing budget
  };

  // What a claim paid. It cannot be copied, because each copy could be refunded.
  class receipt {
   public:
    receipt() = default;
    receipt(receipt&& other) noexcept { *this = std::move(other); }
    receipt& operator=(receipt&& other) noexcept {
      rate_ = other.rate_;
      before_ = other.before_;
      words_ = other.words_;
      units_ = std::exchange(other.units_, 0);
      covered_ = other.covered_;
      return *this;
    }

    std::uint16_t epoch() const noexcept { return before_.epoch(); }
    bool covered() const noexcept { return covered_; }  // the budget held the whole tax

    // How far the claim lowered budget(), less what has been refunded. Fractions carry over, so of
    // four claims that owe a quarter of a word each, one shows 1 and the others 0.
    std::int64_t tax() const noexcept {
      return rate_.words_in(before_.units()) - rate_.words_in(before_.units() - units_);
    }

   private:
    friend class pacer;
    receipt(detail::rate_word rate, detail::budget_word before, std::uint64_t words,
            std::int64_t units, bool covered) noexcept
        : rate_(rate), before_(before), words_(words), units_(units), covered_(covered) {}

    detail::rate_word rate_;
    detail::budget_word before_;
    std::uint64_t words_ = 0;  // claimed and not returned
    std::int64_t units_ = 0;   // paid and not refunded
    bool covered_ = false;
  };

  struct paced {
    receipt paid;
    std::chrono::nanoseconds waited{0};  // for the caller to add to its thread's total
    bool timed_out = false;              // the delay ended with the budget still in debt
  };

  // Starts in epoch 0, with no budget and a rate of 1. This and the setups throw
  // std::invalid_argument, and change nothing, for a value out of range.
  explicit pacer(const pacer_options& options) : policy_(options) {}

  // Expects as much live data as the mean of the last five markings, or a tenth of the heap.
  phase begin_mark(std::uint64_t free_bytes) {
    policy_.check_size(free_bytes, "free_bytes");
    // A count alone: a report that races with this goes to one marking or to the next.
    const std::uint64_t marked =
        progress_->exchange(0, order<"pacer.progress.take", std::memory_order_relaxed>);
    return open(policy_.mark(free_bytes, marked));
  }

  phase begin_evacuation(std::uint64_t free_bytes, std::uint64_t collection_set_bytes) {
    policy_.check_size(free_bytes, "free_bytes");
    policy_.check_size(collection_set_bytes, "collection_set_bytes");
    return open(policy_.evacuation(free_bytes, collection_set_bytes));
  }

  phase begin_update_references(std::uint64_t free_bytes, std::uint64_t used_bytes) {
    policy_.check_size(free_bytes, "free_bytes");
    policy_.check_size(used_bytes, "used_bytes");
    return open(policy_.update_references(free_bytes, used_bytes));
  }

  phase begin_idle() { return open(policy_.idle()); }
  phase begin_reset() { return open(policy_.reset()); }

  // A phase of the caller's own design, in which `untaxed_bytes` can be allocated before any work.
  phase begin(std::uint64_t untaxed_bytes, double rate) {
    return open(detail::pacer_policy::custom(untaxed_bytes, rate));
  }

  // Credits work done or, while idle, the allocations that the control thread has noticed.
  void report(std::uint64_t words) noexcept {
    // Possibly stale, which the epochs reveal below.
    const detail::rate_word rate{
        rates_->latest.load(order<"pacer.report.rate", std::memory_order_relaxed>)};
    // One unit a word is too much in no epoch. More could be spent before it was taken back.
    if (rate.denominator() != 1 || words > pacer_limits::step)
      return credit_work(words, std::nullopt);
    const auto units = static_cast<std::int64_t>(words);
    // Credit carries no data; raise_flag() publishes it to the waiters.
    const detail::budget_word before{budget_->fetch_add(
        detail::budget_word::scaled(units), order<"pacer.report", std::memory_order_relaxed>)};
    flag_any_crossing(before.units(), before.units() + units);
    if (before.epoch() != rate.epoch() || before.units() + units > pacer_limits::budget)
        [[unlikely]] {
      credit_work(words, before.epoch());
    }
  }

  // Credits marking, and counts it towards the next cycles' estimate of live data.
  void report_mark(std::uint64_t words) noexcept {
    report(words);
    const auto counted = std::min<std::uint64_t>(words, 2 * pacer_limits::budget);
    // A count alone.
    progress_->fetch_add(counted, order<"pacer.progress.add", std::memory_order_relaxed>);
  }

  // Pays the tax if the budget holds it, and otherwise changes nothing.
  std::optional<receipt> try_claim(std::uint64_t words) noexcept { return charge(words, false); }

  // Pays the tax, going into debt if need be, and never waits: for a thread that must not block.
  receipt claim(std::uint64_t words) noexcept {
    // Possibly stale, which the epochs reveal below.
    const detail::rate_word rate{
        rates_->latest.load(order<"pacer.claim.rate", std::memory_order_relaxed>)};
    const std::int64_t tax = rate.uncapped_tax(words);
    if (tax > pacer_limits::step) [[unlikely]] {
      return claim_exactly(words);
    }
    // Atomicity alone keeps the sum.
    const detail::budget_word before{budget_->fetch_sub(
        detail::budget_word::scaled(tax), order<"pacer.claim", std::memory_order_relaxed>)};
    const bool covered = before.units() >= tax;
    if (before.epoch() != rate.epoch() || (!covered && before.units() - tax < -debt_limit(rate)))
        [[unlikely]] {
      return reclaim({rate, before, words, tax, covered});
    }
    return {rate, before, words, tax, covered};
  }

  // Claims and, if the budget did not cover that, waits until the debt is paid off or max_delay has
  // passed. The allocation may proceed either way. With a max_debt of 0 it waits for any credit.
  paced pace(std::uint64_t words) {
    paced result{claim(words)};
    if (result.paid.covered()) return result;
    const clock::time_point start = clock::now();
    result.timed_out = !wait_for_credit(start, result.paid.epoch());
    result.waited = clock::now() - start;
    return result;
  }

  // Gives back words that an allocation did not receive, and returns whatever it paid beyond the
  // tax on the rest. The result is the fall in paid.tax(): zero once the claim's epoch has ended.
  std::int64_t refund(receipt& paid, std::uint64_t unused_words) noexcept {
    const std::int64_t tax_before = paid.tax();
    paid.words_ -= std::min(unused_words, paid.words_);
    const std::int64_t excess = paid.units_ - paid.rate_.tax(paid.words_);
    if (excess <= 0 || !give_back(excess, paid.epoch())) return 0;
    paid.units_ -= excess;
    return tax_before - paid.tax();
  }

  // Call it every few milliseconds, or after a report where blocking is allowed. True if the flag
  // was raised.
  bool notify_waiters() {
    // Acquires the budgets that "pacer.flag.raise" released; the mutex hands them to the waiters.
    if (!flag_->exchange(false, order<"pacer.flag.lower", std::memory_order_acquire>)) return false;
    // A waiter that has tested the budget holds the mutex until it sleeps.
    const std::lock_guard lock(mutex_);
    credit_arrived_.notify_all();
    return true;
  }

  // Snapshots, which order none of the caller's data. The budget is rounded down to whole words.
  std::int64_t budget() const noexcept {
    for (;;) {
      const detail::budget_word seen = acquire_budget();
      const detail::rate_word due = rate_of(seen.epoch());
      if (is_rate_of(due, seen)) return due.words_in(seen.units());
    }
  }
  std::uint16_t epoch() const noexcept { return snapshot().epoch(); }
  double rate() const noexcept {
    return detail::rate_word{rates_->latest.load(order<"pacer.rate", std::memory_order_relaxed>)}
        .rate();
  }
  std::uint64_t progress() const noexcept {
    return progress_->load(order<"pacer.progress", std::memory_order_relaxed>);
  }

  const pacer_options& options() const noexcept { return policy_.options(); }

 private:
  struct rate_table {
    atomic<std::uint64_t> latest{detail::rate_word{}.bits};
    // Of the even and the odd epoch, so that a setup leaves the open epoch's rate in place.
    std::array<atomic<std::uint64_t>, 2> by_epoch{detail::rate_word{}.bits,
                                                  detail::rate_word{}.bits};
  };

  detail::budget_word snapshot() const noexcept {
    return {budget_->load(order<"pacer.budget", std::memory_order_relaxed>)};
  }

  detail::budget_word acquire_budget() const noexcept {
    // Acquires the rate that "pacer.setup.budget" released.
    return {budget_->load(order<"pacer.budget.acquire", std::memory_order_acquire>)};
  }

  detail::rate_word rate_of(std::uint16_t epoch) const noexcept {
    // Ordered by acquire_budget(), so it is that epoch's rate or a later one's.
    return {
        rates_->by_epoch[epoch % 2].load(order<"pacer.rate.of_epoch", std::memory_order_relaxed>)};
  }

  bool is_rate_of(detail::rate_word due, detail::budget_word seen) const noexcept {
    if (due.epoch() == seen.epoch()) [[likely]] {
      return true;
    }
    await_next_budget(seen.epoch());
    return false;
  }

  // The setup after next has begun, so the next budget is stored already: this waits for nobody.
  [[gnu::noinline]] void await_next_budget(std::uint16_t ended) const noexcept {
    spin_until([&] { return snapshot().epoch() != ended; });
  }

  std::int64_t debt_limit(detail::rate_word rate) const noexcept {
    return std::min(rate.units_in(options().max_debt), pacer_limits::budget);
  }

  // With no debt allowed, an empty budget is the only sign that allocation has run ahead.
  std::int64_t least_solvent() const noexcept { return options().max_debt == 0 ? 1 : 0; }

  phase open(detail::phase_terms terms) {
    const detail::rate_word last_rate = opened_.get();
    const auto next = static_cast<std::uint16_t>(last_rate.epoch() + 1);
    terms.rate = std::min(terms.rate, pacer_limits::rate);
    const detail::epoch_terms opening = policy_.in_units(terms, next);
    opened_.set(opening.rate);
    // Published by the exchange below.
    rates_->by_epoch[next % 2].store(opening.rate.bits,
                                     order<"pacer.setup.rate", std::memory_order_relaxed>);
    // A claim checks this against the epoch of the budget that it charged.
    rates_->latest.store(opening.rate.bits, order<"pacer.setup.latest", std::memory_order_relaxed>);
    // Releases the rate to "pacer.budget.acquire".
    const detail::budget_word closing{
        budget_->exchange(detail::budget_word::pack(opening.units, next),
                          order<"pacer.setup.budget", std::memory_order_release>)};
    raise_flag();
    return {next, opening.rate.words_in(opening.units), terms.rate,
            last_rate.words_in(closing.units())};
  }

  // The exact claim: it pays its budget's own rate, and stops at max_debt.
  std::optional<receipt> charge(std::uint64_t words, bool forced) noexcept {
    for (;;) {
      detail::budget_word seen = acquire_budget();
      const detail::rate_word due = rate_of(seen.epoch());
      if (!is_rate_of(due, seen)) continue;
      const std::int64_t tax = due.tax(words);
      const bool covered = seen.units() >= tax;
      if (!covered && !forced) return std::nullopt;
      const std::int64_t paid =
          covered ? tax : std::clamp<std::int64_t>(seen.units() + debt_limit(due), 0, tax);
      // Atomicity alone keeps the sum, and a failure starts again from the acquiring load.
      if (budget_->compare_exchange_weak(seen.bits, seen.bits - detail::budget_word::scaled(paid),
                                         order<"pacer.charge", std::memory_order_relaxed>)) {
        return receipt(due, seen, words, paid, covered);
      }
    }
  }

  [[gnu::noinline]] receipt claim_exactly(std::uint64_t words) noexcept {
    return charge(words, true).value_or(receipt{});
  }

  // Takes back a claim that met another epoch's rate or passed max_debt, and makes it exactly. If
  // its epoch has ended meanwhile, so has the error, and the first charge stands.
  [[gnu::noinline]] receipt reclaim(receipt first) noexcept {
    if (!give_back(first.units_, first.epoch())) return first;
    return claim_exactly(first.words_);
  }

  // The exact report, in its budget's own units. If an epoch has had one unit for each word
  // already, the rest goes to that epoch or nowhere.
  void credit_work(std::uint64_t words, std::optional<std::uint16_t> begun_in) noexcept {
    const auto given = static_cast<std::int64_t>(begun_in ? words : 0);
    for (;;) {
      detail::budget_word seen = acquire_budget();
      if (begun_in && seen.epoch() != *begun_in) return;
      const detail::rate_word due = rate_of(seen.epoch());
      if (!is_rate_of(due, seen)) continue;
      const std::int64_t rest = due.units_in(words) - given;
      if ((rest == 0 && seen.units() <= pacer_limits::budget) || try_credit(seen, rest)) return;
    }
  }

  // False if the epoch has ended. It is tested and the budget changed in one step, so the units
  // cannot slip into the next epoch.
  bool give_back(std::int64_t units, std::uint16_t only_in) noexcept {
    for (detail::budget_word seen = snapshot(); seen.epoch() == only_in;) {
      if (try_credit(seen, units)) return true;
    }
    return false;
  }

  // Adds, up to the limit, if the budget is still as it was seen. Otherwise it updates `seen`.
  bool try_credit(detail::budget_word& seen, std::int64_t units) noexcept {
    const std::int64_t after = std::min(seen.units() + units, pacer_limits::budget);
    // As "pacer.report".
    if (!budget_->compare_exchange_strong(seen.bits, detail::budget_word::pack(after, seen.epoch()),
                                          order<"pacer.credit", std::memory_order_relaxed>)) {
      return false;
    }
    flag_any_crossing(seen.units(), after);
    return true;
  }

  void flag_any_crossing(std::int64_t before, std::int64_t after) noexcept {
    if (before < least_solvent() && after >= least_solvent()) raise_flag();
  }

  void raise_flag() noexcept {
    // Releases the budget to "pacer.flag.lower". A store would hide an earlier raiser's release.
    flag_->exchange(true, order<"pacer.flag.raise", std::memory_order_release>);
  }

  // A setup ends a stall unless its budget is in debt too, even one that brings no credit.
  bool ends_stall(detail::budget_word now, std::uint16_t claimed_in) const noexcept {
    return now.units() >= (now.epoch() == claimed_in ? least_solvent() : 0);
  }

  bool wait_for_credit(clock::time_point start, std::uint16_t claimed_in) {
    const auto solvent = [&] { return ends_stall(snapshot(), claimed_in); };
    std::unique_lock lock(mutex_);
    if (options().max_delay != pacer_options::no_deadline) {
      return credit_arrived_.wait_until(lock, start + options().max_delay, solvent);
    }
    credit_arrived_.wait(lock, solvent);
    return true;
  }

  padded<atomic<std::uint64_t>> budget_;
  padded<rate_table> rates_;
  padded<atomic<std::uint64_t>> progress_;
  padded<atomic<bool>> flag_;
  detail::pacer_policy policy_;
  cell<detail::rate_word> opened_;
  // Stalls write these, so they stay off the line that every claim reads max_debt from.
  alignas(padding_size) mutex mutex_;
  condition_variable credit_arrived_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
