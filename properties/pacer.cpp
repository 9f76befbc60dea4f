// The pacer against a plain ledger, its setups against their formulas, and its argument checks.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

#include <fencepost/pacer.hpp>

namespace {

using fencepost::pacer;
using fencepost::pacer_limits;
using fencepost::pacer_options;

// Rates are whole quarters, so that the reference is exact in integers.
struct pacer_ledger {
  struct entry {
    int epoch;
    std::int64_t quarters;
    std::int64_t tax;
  };

  static std::int64_t tax(std::uint64_t words, std::int64_t rate_quarters) {
    const std::int64_t counted = std::min<std::uint64_t>(words, pacer_limits::step);
    return std::clamp<std::int64_t>(counted * rate_quarters / 4, 1, pacer_limits::step);
  }

  void add(std::uint64_t words) {
    const bool in_debt = budget < 0;
    const std::uint64_t room = pacer_limits::budget - budget;
    budget += static_cast<std::int64_t>(std::min(words, room));
    flag = flag || (in_debt && budget >= 0);
  }

  std::int64_t max_debt = 0;
  std::int64_t budget = 0;
  std::int64_t quarters = 4;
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
    RC_ASSERT(subject.paced.budget() == after.budget);
    RC_ASSERT(subject.paced.epoch() == after.epoch);
  }

  std::uint64_t words = *pacer_amounts();
};

struct pacer_begin : pacer_command {
  void apply(pacer_ledger& ledger) const override {
    ledger.budget = std::min<std::int64_t>(untaxed() * quarters / 4, pacer_limits::budget);
    ledger.quarters = quarters;
    ++ledger.epoch;
    ledger.flag = true;
  }
  void act(const pacer_ledger& before, const pacer_ledger& after,
           pacer_subject& subject) const override {
    const pacer::phase opened = subject.paced.begin(untaxed() * 8, quarters / 4.0);
    RC_ASSERT(opened.discarded == before.budget && opened.budget == after.budget);
  }
  void show(std::ostream& out) const override {
    out << "begin(" << untaxed() * 8 << ", " << quarters / 4.0 << ")";
  }
  std::int64_t untaxed() const { return std::min<std::uint64_t>(words, pacer_limits::budget); }

  int quarters = *rc::gen::element(0, 1, 4, 5, 10, 4 * 65'535);
};

struct pacer_report : pacer_command {
  void apply(pacer_ledger& ledger) const override { ledger.add(words); }
  void act(const pacer_ledger& /*before*/, const pacer_ledger& /*after*/,
           pacer_subject& subject) const override {
    subject.paced.report(words);
  }
  void show(std::ostream& out) const override { out << "report(" << words << ")"; }
};

struct pacer_claim : pacer_command {
  void apply(pacer_ledger& ledger) const override {
    const std::int64_t due = pacer_ledger::tax(words, ledger.quarters);
    if (!forced && ledger.budget < due) return;
    const std::int64_t paid = std::min(due, ledger.budget + ledger.max_debt);
    // A claim past max_debt is taken back and made again, and taking it back is a rise.
    ledger.flag = ledger.flag || (paid < due && ledger.budget >= 0);
    ledger.budget -= paid;
    ledger.entries.push_back({ledger.epoch, ledger.quarters, paid});
  }
  void act(const pacer_ledger& before, const pacer_ledger& after,
           pacer_subject& subject) const override {
    std::optional<pacer::receipt> paid =
        forced ? subject.paced.claim(words) : subject.paced.try_claim(words);
    const bool covered = before.budget >= pacer_ledger::tax(words, before.quarters);
    RC_ASSERT(paid.has_value() == (forced || covered));
    if (!paid) return;
    RC_ASSERT(paid->covered() == covered && paid->epoch() == before.epoch);
    RC_ASSERT(paid->tax() == after.entries.back().tax);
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
    pacer_ledger::entry& paid = *(ledger.entries.end() - age);
    if (paid.epoch != ledger.epoch || words == 0) return;
    const std::int64_t amount = std::min(paid.tax, pacer_ledger::tax(words, paid.quarters));
    paid.tax -= amount;
    ledger.add(amount);
  }
  void act(const pacer_ledger& before, const pacer_ledger& after,
           pacer_subject& subject) const override {
    const std::size_t index = before.entries.size() - age;
    const std::int64_t returned = subject.paced.refund(subject.receipts[index], words);
    RC_ASSERT(returned == before.entries[index].tax - after.entries[index].tax);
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

}  // namespace

RC_GTEST_PROP(pacer, matches_a_ledger, ()) {
  const pacer_ledger ledger{.max_debt =
                                *rc::gen::element<std::int64_t>(0, 9, pacer_limits::budget)};
  pacer_subject subject{pacer({.max_capacity = 1000, .max_debt = ledger.max_debt})};
  rc::state::check(ledger, subject,
                   rc::state::gen::execOneOfWithArgs<pacer_begin, pacer_report, pacer_claim,
                                                     pacer_claim, pacer_refund, pacer_notify>());
}

RC_GTEST_PROP(pacer, tax_is_the_truncated_product, (std::uint16_t words, std::uint8_t tenths)) {
  pacer paced({.max_capacity = 1000});
  paced.begin(0, tenths / 10.0);
  RC_ASSERT(paced.claim(words).tax() == std::max(1, words * tenths / 10));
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
