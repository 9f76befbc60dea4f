// The pacer against a plain ledger, its setups against their formulas, and its argument checks.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <thread>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

#include <fencepost/pacer.hpp>

namespace {

using fencepost::pacer;
using fencepost::pacer_limits;
using fencepost::pacer_options;

// Rates are whole quarters, and amounts are in quarters of a word, so that the reference is exact.
struct pacer_ledger {
  struct entry {
    int epoch;
    std::int64_t rate;
    std::uint64_t words;
    std::int64_t budget_before;
    std::int64_t paid;

    std::int64_t tax() const { return (budget_before >> 2) - ((budget_before - paid) >> 2); }
  };

  static std::int64_t tax(std::uint64_t words, std::int64_t at_rate) {
    const std::int64_t counted = std::min<std::uint64_t>(words, pacer_limits::step);
    return std::min(counted * at_rate, 4 * pacer_limits::step);
  }

  std::int64_t unit() const { return std::gcd<std::int64_t>(rate, 4); }
  std::int64_t limit() const { return pacer_limits::budget * unit(); }
  bool is_solvent() const { return max_debt == 0 ? budget > 0 : budget >= 0; }

  void add(std::int64_t amount) {
    const bool was_solvent = is_solvent();
    budget = std::min(budget + amount, limit());
    flag = flag || (!was_solvent && is_solvent());
  }

  std::int64_t max_debt = 0;  // in words
  std::int64_t budget = 0;
  std::int64_t rate = 4;
  int epoch = 0;
  bool flag = false;
  std::vector<entry> entries{};
};

struct pacer_subject {
  pacer paced;
  std::vector<pacer::receipt> receipts{};
};

// Mostly small, so that the budget crosses zero often; otherwise beside one of the limits.
rc::Gen<std::uint64_t> pacer_amounts() {
  const auto small = rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, 12));
  const auto edges = rc::gen::element<std::uint64_t>(pacer_limits::step, pacer_limits::step + 1,
                                                     pacer_limits::budget, UINT64_MAX);
  return rc::gen::weightedOneOf<std::uint64_t>({{15, small}, {1, edges}});
}

struct pacer_command : rc::state::Command<pacer_ledger, pacer_subject> {
  virtual void act(const pacer_ledger& before, const pacer_ledger& after,
                   pacer_subject& subject) const = 0;

  void run(const pacer_ledger& before, pacer_subject& subject) const override {
    const pacer_ledger after = nextState(before);
    act(before, after, subject);
    RC_ASSERT(subject.paced.budget() == after.budget >> 2);
    RC_ASSERT(subject.paced.epoch() == after.epoch);
  }

  std::uint64_t words = *pacer_amounts();
};

struct pacer_begin : pacer_command {
  void apply(pacer_ledger& ledger) const override {
    ledger.rate = quarters;
    ledger.budget = std::min(untaxed() * quarters, ledger.limit());
    ++ledger.epoch;
    ledger.flag = true;
  }
  void act(const pacer_ledger& before, const pacer_ledger& after,
           pacer_subject& subject) const override {
    const pacer::phase opened = subject.paced.begin(untaxed() * 8, quarters / 4.0);
    RC_ASSERT(opened.discarded == before.budget >> 2 && opened.budget == after.budget >> 2);
  }
  void show(std::ostream& out) const override {
    out << "begin(" << untaxed() * 8 << ", " << quarters / 4.0 << ")";
  }
  // With more, a fractional rate would be rounded to make room.
  std::int64_t untaxed() const {
    return std::min<std::uint64_t>(words, pacer_limits::budget / (quarters % 4 == 0 ? 1 : 5));
  }

  int quarters = *rc::gen::element(0, 1, 4, 5, 10, 4 * 65'535);
};

struct pacer_report : pacer_command {
  void apply(pacer_ledger& ledger) const override {
    ledger.add(4 * std::min<std::uint64_t>(words, 2 * pacer_limits::budget));
  }
  void act(const pacer_ledger& /*before*/, const pacer_ledger& /*after*/,
           pacer_subject& subject) const override {
    subject.paced.report(words);
  }
  void show(std::ostream& out) const override { out << "report(" << words << ")"; }
};

struct pacer_claim : pacer_command {
  void apply(pacer_ledger& ledger) const override {
    const std::int64_t due = pacer_ledger::tax(words, ledger.rate);
    if (!forced && ledger.budget < due) return;
    const std::int64_t paid =
        std::min(due, ledger.budget + std::min(4 * ledger.max_debt, ledger.limit()));
    // A claim of one step that passes max_debt is taken back and made again, and that is a rise.
    const std::int64_t counted = std::min<std::uint64_t>(words, pacer_limits::step);
    const bool is_one_step = counted * ledger.rate / ledger.unit() <= pacer_limits::step;
    ledger.flag = ledger.flag || (paid < due && is_one_step && ledger.is_solvent());
    ledger.entries.push_back({ledger.epoch, ledger.rate, words, ledger.budget, paid});
    ledger.budget -= paid;
  }
  void act(const pacer_ledger& before, const pacer_ledger& after,
           pacer_subject& subject) const override {
    std::optional<pacer::receipt> paid =
        forced ? subject.paced.claim(words) : subject.paced.try_claim(words);
    const bool covered = before.budget >= pacer_ledger::tax(words, before.rate);
    RC_ASSERT(paid.has_value() == (forced || covered));
    if (!paid) return;
    RC_ASSERT(paid->covered() == covered && paid->epoch() == before.epoch);
    RC_ASSERT(paid->tax() == after.entries.back().tax());
    subject.receipts.push_back(std::move(*paid));
  }
  void show(std::ostream& out) const override {
    out << (forced ? "claim(" : "try_claim(") << words << ")";
  }

  bool forced = *rc::gen::arbitrary<bool>();
};

struct pacer_refund : pacer_command {
  void checkPreconditions(const pacer_ledger& ledger) const override {
    RC_PRE(age <= ledger.entries.size());
  }
  void apply(pacer_ledger& ledger) const override {
    pacer_ledger::entry& claim = *(ledger.entries.end() - age);
    if (claim.epoch != ledger.epoch) return;
    claim.words -= std::min(words, claim.words);
    const std::int64_t kept = std::min(claim.paid, pacer_ledger::tax(claim.words, claim.rate));
    ledger.add(claim.paid - kept);
    claim.paid = kept;
  }
  void act(const pacer_ledger& before, const pacer_ledger& after,
           pacer_subject& subject) const override {
    const std::size_t index = before.entries.size() - age;
    const std::int64_t returned = subject.paced.refund(subject.receipts[index], words);
    RC_ASSERT(returned == before.entries[index].tax() - after.entries[index].tax());
  }
  void show(std::ostream& out) const override {
    out << "refund(receipt " << age << " from the end, " << words << ")";
  }

  unsigned age = *rc::gen::element(1U, 2U, 3U);
};

struct pacer_notify : pacer_command {
  void apply(pacer_ledger& ledger) const override { ledger.flag = false; }
  void act(const pacer_ledger& before, const pacer_ledger& /*after*/,
           pacer_subject& subject) const override {
    RC_ASSERT(subject.paced.notify_waiters() == before.flag);
  }
  void show(std::ostream& out) const override { out << "notify_waiters()"; }
};

void expect_phase(const pacer::phase& opened, double untaxed_bytes, double rate) {
  EXPECT_DOUBLE_EQ(opened.rate, rate);
  EXPECT_NEAR(static_cast<double>(opened.budget), std::floor(untaxed_bytes * rate / 8), 1);
}

// With no regard to the size of the test, and evenly over the orders of magnitude.
double pick_magnitude(double least, double most) {
  const int step = *rc::gen::resize(100, rc::gen::inRange(0, 100'001));
  return least * std::pow(most / least, step / 100'000.0);
}

std::uint64_t pick_count(double least, double most) {
  return static_cast<std::uint64_t>(pick_magnitude(least, most));
}

double pick_rate() {
  return *rc::gen::arbitrary<bool>() ? pick_magnitude(1e-9, 60'000) : pick_magnitude(0.1, 10);
}

// Each of the three ways to claim, in turn. None stalls if max_delay is 0.
std::optional<pacer::receipt> claim_somehow(pacer& paced, std::uint64_t words, std::uint64_t turn) {
  if (turn % 3 == 0) return paced.try_claim(words);
  return turn % 3 == 1 ? paced.claim(words) : paced.pace(words).paid;
}

constexpr std::chrono::nanoseconds no_delay{0};

}  // namespace

RC_GTEST_PROP(pacer, matches_a_ledger, ()) {
  const pacer_ledger ledger{.max_debt =
                                *rc::gen::element<std::int64_t>(0, 9, pacer_limits::budget)};
  pacer_subject subject{pacer({.max_capacity = 1000, .max_debt = ledger.max_debt})};
  rc::state::check(ledger, subject,
                   rc::state::gen::execOneOfWithArgs<pacer_begin, pacer_report, pacer_claim,
                                                     pacer_claim, pacer_refund, pacer_notify>());
}

RC_GTEST_PROP(pacer, a_rate_in_tenths_is_exact, (std::uint16_t words, std::uint8_t tenths)) {
  pacer paced({.max_capacity = 1000});
  paced.begin(0, tenths / 10.0);
  RC_ASSERT(paced.claim(words).tax() == (words * tenths + 9) / 10);
}

RC_GTEST_PROP(pacer, exactly_the_untaxed_bytes_can_be_allocated, ()) {
  pacer paced({.max_capacity = pick_count(1, 0x1p48), .max_delay = no_delay});
  const std::uint64_t words = pick_count(1, 1000);
  const std::uint64_t untaxed = pick_count(1, 8000.0 * static_cast<double>(words));
  paced.begin(untaxed, *rc::gen::arbitrary<bool>() ? pick_rate() : pick_magnitude(1e-300, 1));
  std::uint64_t objects = 0;
  for (; objects <= untaxed; ++objects) {
    const std::optional<pacer::receipt> paid = claim_somehow(paced, words, objects);
    if (!paid || !paid->covered()) break;
  }
  RC_ASSERT(objects == untaxed / (8 * words));
}

RC_GTEST_PROP(pacer, the_largest_untaxed_bytes_fit_in_the_budget, ()) {
  pacer paced({.max_capacity = pacer_limits::capacity});
  constexpr std::uint64_t object_words = 1U << 31;
  const std::uint64_t objects = pick_count(1, 0x1p14);
  paced.begin(objects * object_words * 8, pick_magnitude(1e-12, 1));
  for (std::uint64_t each = 0; each < objects; ++each)
    RC_ASSERT(paced.claim(object_words).covered());
  RC_ASSERT(!paced.try_claim(1));
}

RC_GTEST_PROP(pacer, small_claims_pay_the_rate, ()) {
  const pacer_options options{.max_capacity = pick_count(0x1p20, 0x1p36), .max_delay = no_delay};
  const double rate = pick_rate();
  const std::uint64_t words = pick_count(1, 20);
  constexpr std::uint64_t claims = 1000;
  pacer in_parts(options);
  pacer at_once(options);
  const std::int64_t opening = in_parts.begin(8 * words * claims, rate).budget;
  at_once.begin(8 * words * claims, rate);
  std::int64_t taxes = 0;
  for (std::uint64_t turn = 0; turn < claims; ++turn)
    taxes += claim_somehow(in_parts, words, turn).value().tax();
  RC_ASSERT(taxes == opening - in_parts.budget());
  RC_ASSERT(taxes == at_once.claim(words * claims).tax());
  const double due = rate * static_cast<double>(words * claims);
  RC_ASSERT(std::abs(static_cast<double>(taxes) - due) <= 1 + due / 4096);
}

RC_GTEST_PROP(pacer, work_buys_words_at_the_rate, ()) {
  pacer paced({.max_capacity = pick_count(0x1p20, 0x1p36)});
  const double rate = pick_rate();
  paced.begin(0, rate);
  RC_ASSERT(!paced.try_claim(1));
  const auto work = static_cast<std::uint64_t>(std::ceil(rate * 50'000));
  paced.report(work);
  RC_ASSERT(paced.budget() == static_cast<std::int64_t>(work));
  const double bought = static_cast<double>(work) / rate;
  RC_ASSERT(!paced.try_claim(static_cast<std::uint64_t>(bought * (1 + 0x1p-12)) + 1) ||
            work > pacer_limits::step / 2);
  RC_ASSERT(paced.try_claim(static_cast<std::uint64_t>(bought * (1 - 0x1p-12))).has_value());
}

RC_GTEST_PROP(pacer, refunds_cost_the_same_as_a_smaller_claim, ()) {
  const double scale = *rc::gen::element(1e3, 1e12);
  const pacer_options options{.max_capacity = 1 << 30,
                              .max_debt = static_cast<std::int64_t>(pick_count(0.5, scale))};
  const std::uint64_t untaxed = pick_count(0.5, scale);
  const double rate = pick_rate();
  std::uint64_t words = pick_count(1, scale);
  pacer refunded(options);
  refunded.begin(untaxed, rate);
  pacer::receipt paid = refunded.claim(words);
  for (int part = 0; part < 5; ++part) {
    const std::uint64_t unused = pick_count(0.5, static_cast<double>(words) + 2);
    refunded.refund(paid, unused);
    words -= std::min(words, unused);
    pacer exact(options);
    exact.begin(untaxed, rate);
    RC_ASSERT(exact.claim(words).tax() == paid.tax());
    RC_ASSERT(exact.budget() == refunded.budget());
  }
}

RC_GTEST_PROP(pacer, an_uncovered_claim_stalls_at_any_max_debt, ()) {
  const auto max_debt = *rc::gen::element<std::int64_t>(0, 1, 100, pacer_limits::budget);
  pacer paced({.max_capacity = 1 << 30, .max_delay = no_delay, .max_debt = max_debt});
  const std::uint64_t untaxed_words = pick_count(0.5, 100);
  paced.begin(8 * untaxed_words, pick_rate());
  RC_ASSERT(paced.pace(untaxed_words + pick_count(1, 1e12)).timed_out);
  RC_ASSERT(paced.pace(1).timed_out);
  RC_ASSERT(paced.budget() >= -max_debt);
}

TEST(pacer, nothing_is_taxed_when_nothing_was_live) {
  pacer paced({.max_capacity = 1 << 30});
  paced.begin_mark(1 << 30);
  EXPECT_EQ(paced.begin_mark(1 << 30).rate, 0);
  EXPECT_TRUE(paced.try_claim(1 << 20));
  EXPECT_TRUE(paced.claim(1).covered());
}

// No model can show these two: there a timed wait may time out at any point, and the clock stands
// still until it does.
TEST(pacer, a_wake_up_ends_a_stall_before_its_deadline) {
  pacer paced({.max_capacity = 800, .max_delay = std::chrono::seconds(8)});
  pacer::paced result;
  std::thread waiter([&] { result = paced.pace(1); });
  do {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  } while (paced.budget() == 0);
  paced.report(1);
  paced.notify_waiters();
  waiter.join();
  EXPECT_FALSE(result.timed_out);
  EXPECT_LT(result.waited, paced.options().max_delay);
}

TEST(pacer, wake_ups_do_not_postpone_the_deadline) {
  pacer paced({.max_capacity = 800, .max_delay = std::chrono::milliseconds(100)});
  std::atomic<bool> returned{false};
  std::thread waiter([&] {
    paced.pace(1);
    returned = true;
  });
  // Each turn raises the flag, and leaves debt again before it wakes the waiter.
  for (int turn = 0; turn < 2500 && !returned; ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    paced.report(1);
    paced.claim(1);
    paced.notify_waiters();
  }
  EXPECT_TRUE(returned) << "the stall lasted as long as the wake-ups did";
  waiter.join();
}

TEST(pacer, each_phase_follows_its_formula) {
  pacer paced({.max_capacity = 1'000'099});
  expect_phase(paced.begin_mark(500'000), 50'000, 1.1 * 100'009.9 / 450'000);
  expect_phase(paced.begin_evacuation(500'000, 450'000), 50'000, 2.2);
  expect_phase(paced.begin_evacuation(500'000, 1000), 50'000, 1.1);
  expect_phase(paced.begin_update_references(100'000, 900'000), 10'000, 11);
  expect_phase(paced.begin_update_references(900'000, 1000), 90'000, 1.1);
  EXPECT_EQ(paced.begin_idle().budget, 20'000 / 8);
  EXPECT_EQ(paced.begin_reset().budget, 1'000'099 / 8);
  EXPECT_EQ(paced.rate(), 1);
  EXPECT_EQ(paced.epoch(), 7);
}

TEST(pacer, live_data_is_the_mean_of_five_markings) {
  pacer paced({.max_capacity = 1'000'000, .cycle_slack_percent = 0, .surcharge = 1});
  paced.begin_mark(800);
  std::uint64_t marked = 0;
  for (const double mean : {100, 150, 200, 250, 300, 400, 500}) {
    paced.report_mark(marked += 100);
    paced.report(7);
    EXPECT_EQ(paced.progress(), marked);
    EXPECT_DOUBLE_EQ(paced.begin_mark(800).rate, mean * 8 / 800);
  }
}

TEST(pacer, extreme_phases_stay_in_range) {
  pacer paced({.max_capacity = pacer_limits::capacity, .surcharge = 1e308, .min_mark_rate = 1});
  EXPECT_EQ(paced.begin_mark(0).rate, pacer_limits::rate);
  EXPECT_EQ(paced.budget(), 0);
  EXPECT_EQ(paced.begin_mark(1000).rate, 1) << "nothing was live";
  EXPECT_EQ(paced.begin_evacuation(pacer_limits::capacity, 0).budget, pacer_limits::budget);
  EXPECT_EQ(paced.begin(UINT64_MAX, 1e308).budget, pacer_limits::budget);
}

TEST(pacer, epochs_wrap_without_touching_the_budget) {
  pacer paced({.max_capacity = 800});
  for (int setup = 0; setup < 65'536; ++setup) paced.begin_reset();
  EXPECT_EQ(paced.claim(101).epoch(), 0);
  EXPECT_EQ(paced.budget(), -1);
}

TEST(pacer, a_stall_ends_in_debt_when_nobody_pays) {
  pacer paced({.max_capacity = 800, .max_delay = std::chrono::milliseconds(1)});
  paced.report(1);
  EXPECT_EQ(paced.pace(1).waited.count(), 0);
  EXPECT_TRUE(paced.pace(1).timed_out);
  EXPECT_EQ(paced.budget(), -1);
}

TEST(pacer, the_flag_rises_as_the_budget_reaches_zero) {
  pacer paced({.max_capacity = 800});
  paced.claim(2);
  for (const bool crosses : {false, true, false}) {
    paced.report(1);
    EXPECT_EQ(paced.notify_waiters(), crosses);
  }
}

TEST(pacer, refuses_bad_options) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  for (const pacer_options& options :
       std::vector<pacer_options>{{},
                                  {.max_capacity = pacer_limits::capacity + 1},
                                  {.max_capacity = 1, .cycle_slack_percent = 101},
                                  {.max_capacity = 1, .idle_slack_percent = -1},
                                  {.max_capacity = 1, .surcharge = 0},
                                  {.max_capacity = 1, .surcharge = nan},
                                  {.max_capacity = 1, .surcharge = HUGE_VAL},
                                  {.max_capacity = 1, .min_mark_rate = nan},
                                  {.max_capacity = 1, .max_delay = std::chrono::nanoseconds(-1)},
                                  {.max_capacity = 1, .max_delay = std::chrono::hours(25)},
                                  {.max_capacity = 1, .max_debt = -1},
                                  {.max_capacity = 1, .max_debt = pacer_limits::budget + 1}}) {
    EXPECT_THROW(pacer{options}, std::invalid_argument);
  }
}

TEST(pacer, a_refused_setup_changes_nothing) {
  pacer paced({.max_capacity = 1000});
  paced.report_mark(5);
  EXPECT_THROW(paced.begin_mark(1001), std::invalid_argument);
  EXPECT_THROW(paced.begin_evacuation(0, UINT64_MAX), std::invalid_argument);
  EXPECT_THROW(paced.begin_update_references(0, 1001), std::invalid_argument);
  for (const double rate : {-1.0, HUGE_VAL, std::nan("")}) {
    EXPECT_THROW(paced.begin(8, rate), std::invalid_argument);
  }
  EXPECT_EQ(paced.epoch(), 0);
  EXPECT_EQ(paced.budget(), 5);
  EXPECT_EQ(paced.progress(), 5U);
}
