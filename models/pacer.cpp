// Models of <fencepost/pacer.hpp>.
#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include <fencepost/model.hpp>
#include <fencepost/pacer.hpp>

namespace {

using fencepost::check;
using fencepost::pacer;
using fencepost::pacer_limits;
using fencepost::pacer_options;
using fencepost::parallel;
using fencepost::reach;

constexpr pacer_options small_heap{.max_capacity = 8000};
// With no timeout to rescue it, a waiter that misses its wake-up is a deadlock.
constexpr pacer_options patient{.max_capacity = 8000, .max_delay = pacer_options::no_deadline};

// Opens an epoch in which `words` can be allocated, and lowers the flag that this raises.
void open_quietly(pacer& paced, std::uint64_t words, double rate = 1) {
  paced.begin(words * fencepost::pacer_word_bytes, rate);
  paced.notify_waiters();
}

// After a budget of 4 has given way to one of 8, and 100 words were reported to either.
void check_both_budgets(const pacer& paced, std::int64_t discarded, const pacer::receipt& forced,
                        const pacer::receipt& unforced) {
  const auto paid_in = [&](int epoch) {
    return (forced.epoch() == epoch ? forced.tax() : 0) +
           (unforced.epoch() == epoch ? unforced.tax() : 0);
  };
  const std::int64_t reported_late = paced.budget() + paid_in(2) - 8;
  check(reported_late == 0 || reported_late == 100, "the new budget adds up");
  check(discarded == 4 + 100 - reported_late - paid_in(1), "the old budget adds up");
  if (paid_in(1) != 0 && paid_in(2) != 0) reach("split across epochs");
}

// An instrumented build may stop a thread for a month between two readings of the clock, which no
// code can prevent. The seam's clock moves only while a thread waits.
#ifdef FENCEPOST_INSTRUMENTED
bool was_held_up(const pacer::paced& result) { return result.waited >= std::chrono::days(30); }
#else
bool was_held_up(const pacer::paced& /*result*/) { return false; }
#endif

}  // namespace

FENCEPOST_MODEL(pacer, conserves_budget, .must_reach = {"covered", "in debt"},
                .claim = "The budget is its initial value plus reports and refunds, less taxes.") {
  pacer paced(small_heap);
  open_quietly(paced, 2, 2);
  parallel([&] { paced.report(3); },
           [&] {
             pacer::receipt paid = paced.claim(3);
             reach(paid.covered() ? "covered" : "in debt");
             check(paced.refund(paid, 1) == 2, "one word is refunded at the rate paid");
           });
  check(paced.budget() == 4 + 3 - 6 + 2, "the budget is the sum of its changes");
}

FENCEPOST_MODEL(pacer, unforced_claims_make_no_debt, .must_reach = {"first won", "second won"},
                .claim = "Of two unforced claims on a budget that holds one, exactly one pays.") {
  pacer paced(small_heap);
  open_quietly(paced, 3);
  std::array<bool, 2> won{};
  fencepost::parallel_n(2, [&](int self) { won[self] = paced.try_claim(2).has_value(); });
  check(won[0] != won[1], "exactly one claim pays");
  check(paced.budget() == 1, "the refused claim changed nothing");
  reach(won[0] ? "first won" : "second won");
}

FENCEPOST_MODEL(
    pacer, crossing_raises_flag, .must_reach = {"report came first", "claim came first"},
    .claim = "A report that ends a debt raises the flag, whichever side of a claim it falls.") {
  pacer paced(small_heap);
  paced.claim(1);
  bool claimed_first = false;
  parallel([&] { paced.report(2); }, [&] { claimed_first = !paced.claim(1).covered(); });
  check(paced.budget() == 0, "the debt is paid");
  check(paced.notify_waiters(), "the crossing raised the flag");
  reach(claimed_first ? "claim came first" : "report came first");
  paced.report(1);
  check(!paced.notify_waiters(), "credit without a crossing raises nothing");
}

FENCEPOST_MODEL(pacer, flag_publishes_budget, .must_reach = {"notified"},
                .claim = "Whoever lowers the flag sees the report, refund or setup behind it.") {
  pacer paced(small_heap);
  pacer::receipt paid = paced.claim(2);
  const int cause = fencepost::choose(3);
  bool notified = false;
  parallel(
      [&] {
        if (cause == 0) paced.report(2);
        if (cause == 1) paced.refund(paid, 2);
        if (cause == 2) paced.begin_idle();
      },
      [&] {
        notified = paced.notify_waiters();
        if (!notified) return;
        check(paced.budget() >= 0, "the debt is seen to be paid");
        reach("notified");
      });
  check(notified != paced.notify_waiters(), "the flag is lowered exactly once");
}

FENCEPOST_MODEL(pacer, wait_is_bounded,
                .must_reach = {"timed out", "paid off", "paid off at the deadline"},
                .claim = "With nobody to notify it, a thread in debt waits at most max_delay.") {
  pacer paced(small_heap);
  parallel([&] { paced.report(2); },
           [&] {
             const pacer::paced result = paced.pace(2);
             if (was_held_up(result)) return;
             check(result.waited <= small_heap.max_delay, "the wait ends by the deadline");
             check(!result.timed_out || result.waited == small_heap.max_delay,
                   "it gives up no earlier");
             if (result.paid.covered()) return;
             if (result.timed_out) return reach("timed out");
             reach(result.waited.count() == 0 ? "paid off" : "paid off at the deadline");
           });
  check(paced.budget() == 0, "the allocation is charged once, however the wait ended");
}

FENCEPOST_MODEL(pacer, wake_up_is_not_lost, .must_reach = {"stalled"},
                .claim = "A waiter with no deadline is woken once its debt is paid and notified.") {
  pacer paced(patient);
  parallel(
      [&] {
        paced.report(2);
        paced.notify_waiters();
      },
      [&] {
        const pacer::paced result = paced.pace(2);
        check(!result.timed_out, "with no deadline, nothing times out");
        if (!result.paid.covered()) reach("stalled");
      });
}

FENCEPOST_MODEL(pacer, stall_outlasts_a_wake_up_in_debt,
                .claim =
                    "A waiter that is woken while the least debt remains waits on, and each stall "
                    "lasts max_delay.") {
  pacer paced(small_heap);
  paced.begin(0, 0.25);
  const auto stall = [&] {
    const pacer::paced result = paced.pace(1);
    check(result.timed_out, "nobody has paid");
    check(was_held_up(result) || result.waited == small_heap.max_delay,
          "it waited the whole delay");
  };
  parallel(
      [&] {
        stall();
        stall();
      },
      [&] { check(paced.notify_waiters(), "the setup raised the flag"); });
  check(paced.budget() == -1, "half a word is owed");
}

FENCEPOST_MODEL(
    pacer, early_credit_needs_no_wake_up, .must_reach = {"paid off before it slept"}, .spurious = 0,
    .claim =
        "A thread whose debt is paid before it sleeps returns at once, with nobody to wake it.") {
  pacer paced(small_heap);
  parallel([&] { paced.report(1); },
           [&] {
             const pacer::paced result = paced.pace(1);
             if (result.paid.covered() || result.waited >= small_heap.max_delay) return;
             check(!result.timed_out, "it does not give up early");
             reach("paid off before it slept");
           });
}

FENCEPOST_MODEL(
    pacer, covered_claim_never_waits, .must_reach = {"covered", "stalled"},
    .claim = "A claim that the budget covered does not wait for a later claim's debt.") {
  pacer paced(small_heap);
  open_quietly(paced, 1);
  parallel([&] { paced.claim(1); },
           [&] {
             const pacer::paced result = paced.pace(1);
             check(result.paid.tax() == 1, "the receipt is the claim's");
             check(result.timed_out != result.paid.covered(), "only the claim in debt stalls");
             check(result.timed_out || result.waited.count() == 0, "the other waits no time");
             reach(result.timed_out ? "stalled" : "covered");
           });
}

FENCEPOST_MODEL(pacer, stalls_without_debt,
                .claim =
                    "With a max_debt of 0, a claim that the budget cannot cover waits for the next "
                    "credit or setup.") {
  pacer paced({.max_capacity = 8000, .max_delay = pacer_options::no_deadline, .max_debt = 0});
  open_quietly(paced, 1);
  const bool by_setup = fencepost::choose(2) == 1;
  parallel(
      [&] {
        check(paced.pace(2).paid.tax() == 1, "it pays what there is");
        check(by_setup ? paced.epoch() == 2 : paced.budget() == 1, "it waited for the collector");
      },
      [&] {
        fencepost::assume(paced.budget() == 0);
        if (by_setup) {
          paced.begin(0, 1);
        } else {
          paced.report(1);
        }
        paced.notify_waiters();
      });
}

FENCEPOST_MODEL(pacer, new_budget_pays_new_rate,
                .must_reach = {"old epoch", "new epoch", "new rate on the old budget"},
                .claim =
                    "A claim that races with a setup never leaves the new budget charged at "
                    "the old rate.") {
  pacer paced(small_heap);
  open_quietly(paced, 10);
  const bool forced = fencepost::choose(2) == 1;
  pacer::receipt paid;
  parallel([&] { paced.begin(80, 3); },
           [&] { paid = forced ? paced.claim(2) : paced.try_claim(2).value(); });
  check(paced.epoch() == 2 && paced.rate() == 3, "the setup took effect");
  if (paid.epoch() == 2) {
    check(paid.tax() == 6 && paced.budget() == 24, "the new budget paid the new rate, once");
    reach("new epoch");
  } else {
    check(paced.budget() == 30, "the new budget is untouched");
    reach(paid.tax() == 2 ? "old epoch" : "new rate on the old budget");
  }
}

FENCEPOST_MODEL(pacer, claim_is_charged_once, .must_reach = {"first charge stood"},
                .claim = "A claim that two setups overtake is charged to exactly one budget.") {
  pacer paced(small_heap);
  std::array<std::int64_t, 3> closing{};
  pacer::receipt paid;
  parallel(
      [&] {
        closing[0] = paced.begin(0, 2).discarded;
        closing[1] = paced.begin(0, 3).discarded;
      },
      [&] { paid = paced.claim(1); });
  closing[2] = paced.budget();
  check(closing[paid.epoch()] == -paid.tax(), "the receipt names the budget that paid");
  check(closing[0] + closing[1] + closing[2] == -paid.tax(), "no other budget paid");
  check(paid.epoch() != 2 || paid.tax() == 3, "the current budget paid its own rate");
  if (paid.epoch() == 1 && paid.tax() == 1) reach("first charge stood");
}

FENCEPOST_MODEL(pacer, refund_stays_in_its_epoch, .must_reach = {"refunded", "too late"},
                .claim = "A refund that races with a setup lands in its own epoch or nowhere.") {
  pacer paced(small_heap);
  open_quietly(paced, 10);
  pacer::receipt paid = paced.claim(4);
  std::int64_t refunded = 0;
  std::int64_t discarded = 0;
  parallel([&] { discarded = paced.begin(80, 3).discarded; },
           [&] { refunded = paced.refund(paid, 100); });
  check(refunded == 0 || refunded == 4, "no more comes back than was paid");
  check(discarded == 6 + refunded, "the old budget got the refund");
  check(paced.budget() == 30, "the new budget got none of it");
  reach(refunded != 0 ? "refunded" : "too late");
}

FENCEPOST_MODEL(pacer, progress_counts_once, .must_reach = {"this marking", "next marking"},
                .claim = "Marking that races with a setup counts towards exactly one cycle.") {
  pacer paced({.max_capacity = 8000, .cycle_slack_percent = 0, .surcharge = 1});
  paced.begin_mark(800);
  double rate = 0;
  parallel([&] { paced.report_mark(200); }, [&] { rate = paced.begin_mark(800).rate; });
  const bool counted = rate == 2;
  check(counted || rate == 0, "the estimate has all of the report or none");
  check(paced.progress() == (counted ? 0 : 200), "and the next marking has the rest");
  reach(counted ? "this marking" : "next marking");
}

FENCEPOST_MODEL(pacer, debt_is_clamped, .must_reach = {"paid in part"},
                .claim = "Racing claims stop at max_debt, and their receipts add up to it.") {
  pacer paced({.max_capacity = 8000, .max_debt = 3});
  std::array<std::int64_t, 2> taxes{};
  fencepost::parallel_n(2, [&](int self) { taxes[self] = paced.claim(2).tax(); });
  check(paced.budget() == -3, "debt stops at the limit");
  check(taxes[0] + taxes[1] == 3, "the receipts say what was paid");
  if (taxes[0] == 1) reach("paid in part");
}

FENCEPOST_MODEL(pacer, credit_is_clamped,
                .claim = "Racing reports stop at the largest budget, and leave the epoch alone.") {
  pacer paced(small_heap);
  open_quietly(paced, pacer_limits::budget - 1);
  parallel([&] { paced.report(2); }, [&] { paced.report(UINT64_MAX); });
  check(paced.budget() == pacer_limits::budget && paced.epoch() == 1, "the budget saturates");
}

FENCEPOST_MODEL(pacer, fractions_add_up, .must_reach = {"first refused", "second refused"},
                .claim = "Racing claims of a fraction of a word spend exactly the untaxed bytes.") {
  pacer paced(small_heap);
  open_quietly(paced, 3, 0.001);
  std::array<int, 2> won{};
  fencepost::parallel_n(2, [&](int self) { won[self] = paced.try_claim(2) ? 1 : 0; });
  check(won[0] + won[1] == 1, "three words hold one object of two");
  check(paced.claim(1).covered() && !paced.claim(1).covered(), "and one word more");
  reach(won[0] == 0 ? "first refused" : "second refused");
}

FENCEPOST_MODEL(pacer, report_keeps_its_worth_across_setups,
                .must_reach = {"epoch 1", "epoch 2", "epoch 3"},
                .claim =
                    "A report that setups overtake goes to one budget, and if that is still open, "
                    "is worth its words there.") {
  pacer paced(small_heap);
  const bool from_whole_rate = fencepost::choose(2) == 1;
  paced.begin(0, from_whole_rate ? 1 : 0.1);
  std::array<std::int64_t, 3> closing{};
  parallel(
      [&] {
        closing[0] = paced.begin(0, 0.5).discarded;
        closing[1] = paced.begin(0, 0.2).discarded;
      },
      [&] { paced.report(10); });
  closing[2] = paced.budget();
  const std::int64_t total = closing[0] + closing[1] + closing[2];
  check(total == 10 || (from_whole_rate && total == 5 && closing[1] == 5),
        "only a discarded budget may have had less than ten words");
  for (int each = 0; each < 3; ++each) {
    check(closing[each] == 0 || closing[each] == total, "one budget has it all");
    if (closing[each] == 10) reach("epoch " + std::to_string(each + 1));
  }
}

FENCEPOST_MODEL(pacer, fractional_reports_add_up, .must_reach = {"covered", "in debt"},
                .claim = "At a fractional rate, two reports and a claim all add up.") {
  pacer paced(small_heap);
  open_quietly(paced, 0, 1.5);
  fencepost::parallel_n(3, [&](int self) {
    if (self < 2) return paced.report(1);
    reach(paced.claim(1).covered() ? "covered" : "in debt");
  });
  check(paced.budget() == 0 && paced.claim(1).tax() == 1, "half a word is left");
}

FENCEPOST_MODEL(pacer, budget_is_read_in_its_own_units,
                .claim = "A snapshot that setups overtake is of a budget that stood.") {
  pacer paced(small_heap);
  paced.report(30);
  parallel(
      [&] {
        paced.begin(80, 0.5);
        paced.begin(80, 0.2);
      },
      [&] {
        const std::int64_t seen = paced.budget();
        check(seen == 30 || seen == 5 || seen == 2, "it is one of the three budgets");
      });
}

FENCEPOST_MODEL(pacer, refund_leaves_kept_words_paid,
                .must_reach = {"paid in part", "paid in full"},
                .claim =
                    "A claim that max_debt cut short gets back only what it paid beyond the words "
                    "that it keeps.") {
  pacer paced({.max_capacity = 8000, .max_debt = 4});
  pacer::receipt paid;
  parallel([&] { paced.claim(2); }, [&] { paid = paced.claim(3); });
  const std::int64_t first = paid.tax();
  check(paced.refund(paid, 1) == first - 2, "two words stay paid for");
  check(paced.refund(paid, 1) == 1 && paid.tax() == 1, "and then one");
  reach(first == 2 ? "paid in part" : "paid in full");
}

FENCEPOST_MODEL(pacer, either_notifier_wakes_the_waiter, .spurious = 0,
                .claim = "A waiter wakes, whichever of two notifiers lowers the flag.") {
  pacer paced(patient);
  parallel([&] { paced.pace(1); },
           [&] {
             fencepost::assume(paced.budget() == -1);
             paced.report(1);
             paced.notify_waiters();
           },
           [&] { paced.notify_waiters(); });
}

FENCEPOST_MODEL(pacer, one_notification_wakes_two_waiters, .spurious = 0, .relacy_preemptions = 2,
                .claim = "One notification wakes both waiters.") {
  pacer paced(patient);
  parallel([&] { paced.pace(1); }, [&] { paced.pace(1); },
           [&] {
             fencepost::assume(paced.budget() == -2);
             paced.report(2);
             paced.notify_waiters();
           });
}

FENCEPOST_MODEL(pacer, notifier_wakes_every_waiter, .must_reach = {"both stalled"},
                .engines = fencepost::engine::rc11,
                .claim = "Both waiters wake, whichever of two notifiers lowers the flag.") {
  pacer paced(patient);
  std::array<bool, 2> stalled{};
  parallel([&] { stalled[0] = !paced.pace(1).paid.covered(); },
           [&] { stalled[1] = !paced.pace(1).paid.covered(); },
           [&] {
             paced.report(2);
             paced.notify_waiters();
           },
           // When this lowers the flag first, the reporter's own call wakes nobody.
           [&] { paced.notify_waiters(); });
  if (stalled[0] && stalled[1]) reach("both stalled");
}

FENCEPOST_MODEL(pacer, flag_publishes_a_report_and_a_setup,
                .must_reach = {"one notification for two"},
                .claim =
                    "When a crossing and a setup share one notification, it sees the setup, "
                    "whichever raised the flag last.") {
  pacer paced(small_heap);
  pacer::receipt paid = paced.claim(1);
  bool notified = false;
  std::uint16_t seen = 0;
  std::int64_t refunded = 0;
  parallel([&] { refunded = paced.refund(paid, 1); }, [&] { paced.begin_idle(); },
           [&] {
             notified = paced.notify_waiters();
             seen = paced.epoch();
           });
  if (!notified || paced.notify_waiters()) return;
  check(seen == 1, "the last notification saw the setup");
  if (refunded == 1) reach("one notification for two");
}

FENCEPOST_MODEL(pacer, flag_publishes_every_crossing, .must_reach = {"one notification for two"},
                .engines = fencepost::engine::rc11,
                .claim = "When two crossings share one notification, it sees the later one.") {
  pacer paced(small_heap);
  paced.claim(1);
  bool notified = false;
  std::int64_t seen = 0;
  parallel([&] { paced.report(1); },
           [&] {
             fencepost::assume(paced.budget() == 0);
             paced.claim(1);
             paced.report(2);
           },
           [&] {
             notified = paced.notify_waiters();
             seen = paced.budget();
           });
  if (!notified || paced.notify_waiters()) return;
  check(seen == 1, "the last notification saw the last crossing");
  reach("one notification for two");
}

FENCEPOST_MODEL(pacer, one_thread_conserves_budget_across_a_setup,
                .must_reach = {"split across epochs"}, .spurious = 0,
                .claim =
                    "When a setup races with a claim, its refund, a report and an unforced claim, "
                    "every word is in one epoch's budget.") {
  pacer paced(small_heap);
  open_quietly(paced, 4);
  pacer::receipt forced;
  pacer::receipt unforced;
  std::int64_t discarded = 0;
  parallel([&] { discarded = paced.begin(32, 2).discarded; },
           [&] {
             forced = paced.claim(2);
             paced.refund(forced, 1);
             paced.report(100);
             unforced = paced.try_claim(1).value_or(pacer::receipt{});
           });
  check_both_budgets(paced, discarded, forced, unforced);
}

FENCEPOST_MODEL(pacer, conserves_budget_across_a_setup, .must_reach = {"split across epochs"},
                .spurious = 0, .engines = fencepost::engine::rc11,
                .claim =
                    "With a setup, a report, a refund and both kinds of claim racing, every "
                    "word is in one epoch's budget.") {
  pacer paced(small_heap);
  open_quietly(paced, 4);
  pacer::receipt forced;
  pacer::receipt unforced;
  std::int64_t discarded = 0;
  parallel([&] { discarded = paced.begin(32, 2).discarded; }, [&] { paced.report(100); },
           [&] {
             forced = paced.claim(2);
             paced.refund(forced, 1);
           },
           [&] { unforced = paced.try_claim(1).value_or(pacer::receipt{}); });
  check_both_budgets(paced, discarded, forced, unforced);
}

FENCEPOST_MODEL(pacer, three_threads_conserve_budget, .must_reach = {"covered", "in debt"},
                .claim = "A report and two claims all add up, in or out of debt.") {
  pacer paced(small_heap);
  open_quietly(paced, 2);
  fencepost::parallel_n(3, [&](int self) {
    if (self == 0) return paced.report(1);
    reach(paced.claim(2).covered() ? "covered" : "in debt");
  });
  check(paced.budget() == 2 + 1 - 4, "every change is kept");
}

FENCEPOST_MODEL(pacer, eight_threads_conserve_budget, .must_reach = {"covered", "in debt"},
                .engines = fencepost::engine::rc11,
                .claim = "Four reports and four claims all add up, in or out of debt.") {
  pacer paced(small_heap);
  open_quietly(paced, 4);
  fencepost::parallel_n(8, [&](int self) {
    if (self < 4) return paced.report(1);
    reach(paced.claim(2).covered() ? "covered" : "in debt");
  });
  check(paced.budget() == 4 + 4 - 8, "every change is kept");
}

FENCEPOST_MODEL(pacer, misuse_racing_setups, .expect = "data-race",
                .claim = "Two threads must not set phases up at once.") {
  pacer paced(small_heap);
  parallel([&] { paced.begin_idle(); }, [&] { paced.begin_reset(); });
}

FENCEPOST_MODEL(pacer, misuse_credit_as_publication, .expect = "data-race",
                .claim = "Spending a worker's credit does not make its data safe to read.") {
  pacer paced(small_heap);
  fencepost::cell<int> work{0};
  parallel(
      [&] {
        work.set(1);
        paced.report(1);
      },
      [&] {
        if (paced.try_claim(1)) work.get();
      });
}

FENCEPOST_MODEL(
    pacer, misuse_no_deadline_and_no_notifier, .expect = "deadlock",
    .claim = "A report wakes nobody by itself: without a deadline, someone must notify.") {
  pacer paced(patient);
  parallel([&] { paced.report(2); }, [&] { paced.pace(2); });
}
