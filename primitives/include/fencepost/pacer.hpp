// An allocation pacer: collector work earns credit, and allocation spends it and stalls briefly
// when in debt. Heap sizes are in bytes; work, allocations, taxes and the budget in 8-byte words.
//
// One thread at a time calls the begin_* setups. Every other call is safe from any thread at any
// time, during a setup too, and only pace() and notify_waiters() can block.
//
// Each setup opens an epoch with a budget and a tax rate of its own, and forgives any debt.
//  - Within an epoch, budget = initial + reports + refunds - taxes, short of pacer_limits.
//  - try_claim() never creates debt.
//  - No claim leaves the current budget charged at an earlier epoch's rate. One that overlaps a
//    setup may pay another rate out of a budget that a setup then discards, and other threads may
//    see its first charge for the moment before it is corrected.
//  - A refund lands in its claim's epoch or nowhere, and returns no more than the claim paid.
//    Epochs repeat after 65,536 setups: keep no receipt that long.
//  - Every setup and every rise out of debt raises a flag. The notify_waiters() that lowers it
//  wakes
//    every waiter, and both see that budget or a later one: no wake-up is lost.
//
// The pacer publishes none of its callers' data.
#pragma once

#include <algorithm>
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
      tax_ = std::exchange(other.tax_, 0);
      epoch_ = other.epoch_;
      covered_ = other.covered_;
      return *this;
    }

    std::uint16_t epoch() const noexcept { return epoch_; }
    std::int64_t tax() const noexcept { return tax_; }  // less what has been refunded
    bool covered() const noexcept { return covered_; }  // the budget held the whole tax

   private:
    friend class pacer;
    receipt(detail::rate_word rate, std::int64_t tax, std::uint16_t epoch, bool covered) noexcept
        : rate_(rate), tax_(tax), epoch_(epoch), covered_(covered) {}

    detail::rate_word rate_{};
    std::int64_t tax_ = 0;
    std::uint16_t epoch_ = 0;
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
    const std::int64_t amount = saturated(words);
    if (amount > pacer_limits::step) [[unlikely]] {
      credit(amount, std::nullopt);
      return;
    }
    // Credit carries no data; raise_flag() publishes it to the waiters.
    const detail::budget_word before{budget_->fetch_add(
        detail::budget_word::scaled(amount), order<"pacer.report", std::memory_order_relaxed>)};
    if (before.words() < 0 && before.words() + amount >= 0) raise_flag();
    if (before.words() + amount > pacer_limits::budget) credit(0, before.epoch());
  }

  // Credits marking, and counts it towards the next cycles' estimate of live data.
  void report_mark(std::uint64_t words) noexcept {
    report(words);
    // A count alone.
    progress_->fetch_add(saturated(words), order<"pacer.progress.add", std::memory_order_relaxed>);
  }

  // Pays the tax if the budget holds it, and otherwise changes nothing.
  std::optional<receipt> try_claim(std::uint64_t words) noexcept { return charge(words, false); }

  // Pays the tax, going into debt if need be, and never waits: for a thread that must not block.
  receipt claim(std::uint64_t words) noexcept {
    // Possibly stale, which the epochs reveal below.
    const detail::rate_word rate{rate_->load(order<"pacer.claim.rate", std::memory_order_relaxed>)};
    const std::int64_t tax = rate.tax(words);
    // Atomicity alone keeps the sum.
    const detail::budget_word before{budget_->fetch_sub(
        detail::budget_word::scaled(tax), order<"pacer.claim", std::memory_order_relaxed>)};
    if (before.epoch() != rate.epoch() || before.words() - tax < -options().max_debt) [[unlikely]] {
      return reclaim(words, {rate, tax, before.epoch(), before.words() >= tax});
    }
    return {rate, tax, before.epoch(), before.words() >= tax};
  }

  // Claims and, if that leaves debt, waits until it is paid off or max_delay has passed. The
  // allocation may proceed either way.
  paced pace(std::uint64_t words) {
    paced result{claim(words)};
    if (result.paid.covered()) return result;
    const clock::time_point start = clock::now();
    result.timed_out = !wait_for_credit(start);
    result.waited = clock::now() - start;
    return result;
  }

  // Returns the tax on words that an allocation did not receive, at the rate that it paid. The
  // result is the tax returned: zero once the claim's epoch has ended.
  std::int64_t refund(receipt& paid, std::uint64_t unused_words) noexcept {
    const std::int64_t amount = std::min(paid.rate_.tax(unused_words), paid.tax_);
    if (unused_words == 0 || amount == 0 || !credit(amount, paid.epoch_)) return 0;
    paid.tax_ -= amount;
    return amount;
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

  // Snapshots, which order nothing.
  std::int64_t budget() const noexcept { return snapshot().words(); }
  std::uint16_t epoch() const noexcept { return snapshot().epoch(); }
  double rate() const noexcept {
    return detail::rate_word{rate_->load(order<"pacer.rate", std::memory_order_relaxed>)}.rate();
  }
  std::uint64_t progress() const noexcept {
    return progress_->load(order<"pacer.progress", std::memory_order_relaxed>);
  }

  const pacer_options& options() const noexcept { return policy_.options(); }

 private:
  static std::int64_t saturated(std::uint64_t words) noexcept {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(words, 2 * pacer_limits::budget));
  }

  detail::budget_word snapshot() const noexcept {
    return {budget_->load(order<"pacer.budget", std::memory_order_relaxed>)};
  }

  phase open(detail::phase_terms terms) {
    const auto next = static_cast<std::uint16_t>(opened_.get() + 1);
    opened_.set(next);
    const double tax_rate = std::min(terms.rate, pacer_limits::rate);
    const double words = static_cast<double>(terms.untaxed_bytes) * tax_rate / pacer_word_bytes;
    const auto initial = static_cast<std::int64_t>(std::min<double>(words, pacer_limits::budget));
    // Published by the exchange below.
    rate_->store(detail::rate_word::pack(tax_rate, next),
                 order<"pacer.setup.rate", std::memory_order_relaxed>);
    // Releases the rate to "pacer.charge.budget".
    const detail::budget_word closing{
        budget_->exchange(detail::budget_word::pack(initial, next),
                          order<"pacer.setup.budget", std::memory_order_release>)};
    raise_flag();
    return {next, initial, tax_rate, closing.words()};
  }

  // The exact claim: it pays a rate no older than the budget, and stops at max_debt.
  std::optional<receipt> charge(std::uint64_t words, bool forced) noexcept {
    for (;;) {
      // Acquires the rate that "pacer.setup.budget" released.
      detail::budget_word seen{
          budget_->load(order<"pacer.charge.budget", std::memory_order_acquire>)};
      // Ordered by the load above.
      const detail::rate_word due{
          rate_->load(order<"pacer.charge.rate", std::memory_order_relaxed>)};
      const std::int64_t tax = due.tax(words);
      const bool covered = seen.words() >= tax;
      if (!covered && !forced) return std::nullopt;
      const auto paid = std::clamp<std::int64_t>(seen.words() + options().max_debt, 0, tax);
      // Atomicity alone keeps the sum, and a failure starts again from the acquiring load.
      if (budget_->compare_exchange_weak(seen.bits, seen.bits - detail::budget_word::scaled(paid),
                                         order<"pacer.charge", std::memory_order_relaxed>)) {
        return receipt(due, paid, seen.epoch(), covered);
      }
    }
  }

  // Takes back a claim that met another epoch's rate or passed max_debt, and makes it exactly. If
  // its epoch has ended meanwhile, so has the error, and the first charge stands.
  [[gnu::noinline]] receipt reclaim(std::uint64_t words, receipt first) noexcept {
    if (!credit(first.tax_, first.epoch_)) return first;
    return charge(words, true).value_or(receipt{});
  }

  // Adds, up to the limit, unless `only_in` has ended. The epoch is tested and the budget changed
  // in one step, so the credit cannot slip into the next epoch.
  bool credit(std::int64_t amount, std::optional<std::uint16_t> only_in) noexcept {
    detail::budget_word seen = snapshot();
    std::int64_t after = 0;
    do {
      if (only_in && seen.epoch() != *only_in) return false;
      after = std::min(seen.words() + amount, pacer_limits::budget);
      // As "pacer.report".
    } while (!budget_->compare_exchange_weak(seen.bits,
                                             detail::budget_word::pack(after, seen.epoch()),
                                             order<"pacer.credit", std::memory_order_relaxed>));
    if (seen.words() < 0 && after >= 0) raise_flag();
    return true;
  }

  void raise_flag() noexcept {
    // Releases the budget to "pacer.flag.lower". A store would hide an earlier raiser's release.
    flag_->exchange(true, order<"pacer.flag.raise", std::memory_order_release>);
  }

  bool wait_for_credit(clock::time_point start) {
    const auto solvent = [this] { return budget() >= 0; };
    std::unique_lock lock(mutex_);
    if (options().max_delay != pacer_options::no_deadline) {
      return credit_arrived_.wait_until(lock, start + options().max_delay, solvent);
    }
    credit_arrived_.wait(lock, solvent);
    return true;
  }

  padded<atomic<std::uint64_t>> budget_;
  padded<atomic<std::uint64_t>> rate_{detail::rate_word::pack(1, 0)};
  padded<atomic<std::uint64_t>> progress_;
  padded<atomic<bool>> flag_;
  detail::pacer_policy policy_;
  cell<std::uint16_t> opened_{0};
  // Stalls write these, so they stay off the line that every claim reads max_debt from.
  alignas(padding_size) mutex mutex_;
  condition_variable credit_arrived_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
