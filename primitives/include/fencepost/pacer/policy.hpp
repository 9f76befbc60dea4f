// How much a pacer's phase starts with, and what it charges. Include <fencepost/pacer.hpp> instead.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <string>

#include <fencepost/failure.hpp>
#include <fencepost/pacer/packing.hpp>

namespace fencepost {

struct pacer_options {
  // As max_delay: a thread in debt waits until it is woken, however long that takes.
  static constexpr std::chrono::nanoseconds no_deadline = std::chrono::nanoseconds::max();

  std::uint64_t max_capacity = 0;  // of the heap, in bytes; required
  int cycle_slack_percent = 10;    // of the free bytes, untaxed in each phase of a cycle
  int idle_slack_percent = 2;      // of max_capacity, untaxed between cycles
  double surcharge = 1.1;          // makes the collector finish before the free bytes run out
  double min_mark_rate = 0;        // with little live data, the mark rate falls below 1
  std::chrono::nanoseconds max_delay = std::chrono::milliseconds(10);
  // In words. Debt is shared, so this bounds the work that others wait for after a huge claim. At
  // 0 nothing is owed, and a claim that empties the budget waits for the next credit.
  std::int64_t max_debt = pacer_limits::budget;
};

namespace detail {

struct phase_terms {
  std::uint64_t untaxed_bytes;
  double rate;
};

// What an epoch starts with.
struct epoch_terms {
  rate_word rate;
  std::int64_t units;
};

// Single-threaded arithmetic: no member is shared with an allocating thread.
class pacer_policy {
 public:
  explicit pacer_policy(const pacer_options& options) : options_(options) {
    demand(options.max_capacity > 0 && options.max_capacity <= pacer_limits::capacity,
           "max_capacity must be from 1 byte to 256 TiB");
    demand(is_percentage(options.cycle_slack_percent), "cycle_slack_percent must be 0 to 100");
    demand(is_percentage(options.idle_slack_percent), "idle_slack_percent must be 0 to 100");
    demand(std::isfinite(options.surcharge) && options.surcharge > 0,
           "surcharge must be finite and above 0");
    demand(is_rate(options.min_mark_rate), "min_mark_rate must be finite and not negative");
    demand(options.max_delay == pacer_options::no_deadline ||
               (options.max_delay.count() >= 0 && options.max_delay <= std::chrono::hours(24)),
           "max_delay must be from 0 to 24 hours, or no_deadline");
    demand(options.max_debt >= 0 && options.max_debt <= pacer_limits::budget,
           "max_debt must be from 0 to 2^45 words");
  }

  const pacer_options& options() const noexcept { return options_; }

  // Throws, before a setup has changed anything, unless `bytes` fits in the heap.
  void check_size(std::uint64_t bytes, const char* name) const {
    if (bytes <= options_.max_capacity) return;
    detail::fail<std::invalid_argument>("pacer: " + std::string(name) + " is " +
                                        std::to_string(bytes) + ", above max_capacity " +
                                        std::to_string(options_.max_capacity));
  }

  // `marked_words` is the progress since the last call. Before the first there was no marking.
  phase_terms mark(std::uint64_t free_bytes, std::uint64_t marked_words) {
    if (marks_ > 0) history_[(marks_ - 1) % history_.size()] = static_cast<double>(marked_words);
    const double live = expected_live_bytes();
    ++marks_;
    const double rate = options_.surcharge * (live / taxable(free_bytes));
    return {slack(free_bytes), std::max(rate, options_.min_mark_rate)};
  }

  // Evacuation may use half of the free bytes: updating references comes after it.
  phase_terms evacuation(std::uint64_t free_bytes, std::uint64_t collection_set_bytes) const {
    return at_least_par(free_bytes, 2 * collection_set_bytes);
  }

  phase_terms update_references(std::uint64_t free_bytes, std::uint64_t used_bytes) const {
    return at_least_par(free_bytes, used_bytes);
  }

  phase_terms idle() const {
    return {options_.max_capacity / 100 * options_.idle_slack_percent, 1};
  }

  phase_terms reset() const { return {options_.max_capacity, 1}; }

  static phase_terms custom(std::uint64_t untaxed_bytes, double rate) {
    demand(is_rate(rate), "a rate must be finite and not negative");
    return {untaxed_bytes, rate};
  }

  // A larger numerator follows the rate more closely, but lets the budget hold the tax on fewer
  // words. It always holds the tax on the untaxed bytes, and where it can, on the whole heap.
  epoch_terms in_units(phase_terms terms, std::uint16_t epoch) const {
    const std::uint64_t for_heap =
        std::clamp<std::uint64_t>(pacer_limits::capacity / options_.max_capacity, 64, 4096);
    const std::uint64_t untaxed = std::min(terms.untaxed_bytes, pacer_limits::capacity);
    const std::uint64_t for_untaxed = pacer_limits::capacity / std::max<std::uint64_t>(untaxed, 1);
    const rate_word rate =
        rate_word::approximate(terms.rate, std::min(for_heap, for_untaxed), epoch);
    const std::uint64_t units = untaxed * rate.numerator() / pacer_word_bytes;
    return {rate, std::min(static_cast<std::int64_t>(units), pacer_limits::budget)};
  }

 private:
  static void demand(bool holds, const char* message) {
    if (!holds) detail::fail<std::invalid_argument>(std::string("pacer: ") + message);
  }
  static bool is_percentage(int value) { return value >= 0 && value <= 100; }
  static bool is_rate(double value) { return std::isfinite(value) && value >= 0; }

  std::uint64_t slack(std::uint64_t free_bytes) const {
    return free_bytes * options_.cycle_slack_percent / 100;
  }

  // At least 1, so that a full heap gives a high rate and no division by zero.
  double taxable(std::uint64_t free_bytes) const {
    return static_cast<double>(std::max<std::uint64_t>(1, free_bytes - slack(free_bytes)));
  }

  phase_terms at_least_par(std::uint64_t free_bytes, std::uint64_t work_bytes) const {
    const double ratio = static_cast<double>(work_bytes) / taxable(free_bytes);
    return {slack(free_bytes), options_.surcharge * std::max(1.0, ratio)};
  }

  double expected_live_bytes() const {
    if (marks_ == 0) return static_cast<double>(options_.max_capacity) / 10;
    const auto known = static_cast<double>(std::min<std::uint64_t>(marks_, history_.size()));
    return std::accumulate(history_.begin(), history_.end(), 0.0) / known * pacer_word_bytes;
  }

  pacer_options options_;
  std::array<double, 5> history_{};
  std::uint64_t marks_ = 0;
};

}  // namespace detail
}  // namespace fencepost
