// Verdicts, limits, traces and replay.
#include <gtest/gtest.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <limits>
#include <new>

#include "runtime/model_run.hpp"
#include "support.hpp"

namespace fencepost::relacy_test {
namespace {

bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

constexpr int stale_load_line = __LINE__ + 13;
std::function<void()> announcement(std::memory_order publish_order) {
  return [=] {
    atomic<int> goal{0};
    atomic<bool> ready{false};
    label(&goal, "goal");
    parallel(
        [&] {
          goal.store(7, relaxed);
          ready.store(true, publish_order);
        },
        [&] {
          if (!ready.load(acquire)) return;
          check(goal.load(relaxed) == 7, "the goal is set");
        });
  };
}

void lost_update() {
  atomic<int> count{0};
  parallel_n(2, [&](int) { count.store(count.load() + 1); });
  check(count.load() == 2);
}

int recurse(int depth) {
  const std::array<volatile int, 64> frame{depth};
  return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

// Turns a fault in a model into a failure, as the command line does.
class crash_handler {
 public:
  crash_handler() {
    const stack_t stack{.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
    sigaltstack(&stack, &old_stack_);
    struct sigaction action {};
    action.sa_flags = SA_ONSTACK | SA_NODEFER;
    action.sa_handler = [](int) {
      detail::running_model()->fail(failure_kind::crash, "fault", detail::nowhere);
    };
    sigaction(SIGSEGV, &action, &old_action_);
  }
  ~crash_handler() {
    sigaction(SIGSEGV, &old_action_, nullptr);
    sigaltstack(&old_stack_, nullptr);
  }

 private:
  std::vector<std::byte> stack_{std::size_t{256} * 1024};
  stack_t old_stack_{};
  struct sigaction old_action_ {};
};

TEST(relacy_search, discarded_runs_are_not_executions) {
  const result found = search([] {
    const int number = choose(4);
    assume(number % 2 == 1);
    show(number);
  });
  EXPECT_EQ(found.outcomes, (decltype(found.outcomes){{"1", 1}, {"3", 1}}));
  EXPECT_EQ(found.executions, 2U);
  EXPECT_EQ(found.blocked, 2U);
  EXPECT_EQ(judge([] { parallel([] { assume(false); }, [] {}); }), "vacuous");
}

TEST(relacy_search, a_preemption_bound_is_kept_and_reported) {
  EXPECT_EQ(judge(lost_update, {.relacy_preemptions = 0}), "bounded");
  EXPECT_EQ(judge(lost_update, {.relacy_preemptions = 1}), "check");
}

TEST(relacy_search, a_search_that_is_stopped_is_incomplete) {
  search_monitor monitor;
  monitor.stop = true;
  EXPECT_EQ(judgement(search(announcement(release), {}, {.monitor = &monitor})), "incomplete");
  EXPECT_EQ(judgement(search(announcement(release), {}, {.time_limit = 1e-12})), "incomplete");
}

TEST(relacy_search, a_raw_spin_loop_is_incomplete_and_named) {
  const result found = search([] {
    atomic<bool> ready{false};
    parallel([&] { ready.store(true); },
             [&] {
               while (!ready.load()) continue;
             });
  });
  EXPECT_EQ(judgement(found), "incomplete");
  EXPECT_PRED2(mentions, found.message, "search_test.cpp:" + std::to_string(__LINE__ - 4));
  EXPECT_PRED2(mentions, found.message, "spin_until");
}

TEST(relacy_search, a_model_that_does_not_repeat_itself_is_a_misuse) {
  int runs = 0;
  const auto other_value = [&] {
    const atomic<int> word{++runs};
    choose(2);
  };
  const auto fewer_choices = [&] {
    if (++runs == 1) choose(2);
  };
  EXPECT_EQ(judge(other_value), "misuse");
  runs = 0;
  EXPECT_EQ(judge(fewer_choices), "misuse");
}

TEST(relacy_search, a_trace_shows_the_stale_read_and_its_source) {
  const failure found = failure_of(search(announcement(relaxed)));
  EXPECT_EQ(found.summary, "the goal is set");
  EXPECT_EQ(found.thread, 2);
  ASSERT_FALSE(found.trace.steps.empty());
  const trace_step& load = found.trace.steps.back();
  EXPECT_EQ(load.place.line, stale_load_line);
  EXPECT_EQ(load.read, "0");
  EXPECT_EQ(load.order, relaxed);
  EXPECT_TRUE(load.stale);
  EXPECT_EQ(found.trace.locations.at(load.location).name, "goal");
  EXPECT_EQ(found.trace.steps.at(load.reads_from).kind, step_kind::construct);
}

TEST(relacy_search, a_race_names_both_accesses) {
  const std::vector<trace_step> steps = culprits(search([] {
    cell<int> shared{0};
    parallel([&] { shared.set(1); }, [&] { shared.get(); });
  }));
  ASSERT_EQ(steps.size(), 2U);
  EXPECT_EQ((std::set{steps[0].kind, steps[1].kind}),
            (std::set{step_kind::read, step_kind::write}));
}

TEST(relacy_search, a_schedule_replays_its_failure_in_one_run) {
  const failure first = failure_of(search(announcement(relaxed)));
  search_monitor monitor;
  const failure again = failure_of(
      search(announcement(relaxed), {}, {.schedule = first.schedule, .monitor = &monitor}));
  EXPECT_EQ(monitor.runs, 1U);
  EXPECT_EQ(again.summary, "the goal is set");
  EXPECT_TRUE(again.trace == first.trace);
  EXPECT_EQ(again.schedule, first.schedule);
}

TEST(relacy_search, a_stale_or_damaged_schedule_is_incomplete) {
  const std::string schedule = failure_of(search(announcement(relaxed))).schedule;
  const result mended = search(announcement(release), {}, {.schedule = schedule});
  EXPECT_EQ(judgement(mended), "incomplete");
  EXPECT_PRED2(mentions, mended.message, "no longer");
  EXPECT_PRED2(mentions, search(lost_update, {}, {.schedule = schedule}).message,
               "step 2 was a store by thread 1, and is now a load");
  for (std::size_t size = 0; size < schedule.size(); ++size) {
    const result cut = search(announcement(relaxed), {}, {.schedule = schedule.substr(0, size)});
    EXPECT_PRED2(mentions, cut.message, "damaged");
  }
}

TEST(relacy_search, a_signal_handler_can_fail_the_execution) {
  const crash_handler handler;
  const auto body = [] {
    atomic<bool> ready{false};
    parallel([&] { recurse(ready.load() ? 0 : -1); }, [&] { ready.store(true); });
  };
  const failure found = failure_of(search(body));
  EXPECT_EQ(found.kind, failure_kind::crash);
  ASSERT_FALSE(found.trace.steps.empty());
  EXPECT_EQ(found.trace.steps.back().read, "true");
  EXPECT_EQ(judgement(search(body, {}, {.schedule = found.schedule})), "crash");
}

TEST(relacy_search, relacy_does_not_replace_operator_new) {
  const volatile std::size_t too_much = std::numeric_limits<std::ptrdiff_t>::max();
  EXPECT_THROW(operator delete(operator new(too_much)), std::bad_alloc);
  EXPECT_THROW(operator delete[](operator new[](too_much)), std::bad_alloc);
}

}  // namespace
}  // namespace fencepost::relacy_test
