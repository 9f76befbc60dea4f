// One search shared between processes.
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include <gmock/gmock.h>

#include "process/batch.hpp"
#include "process/shared.hpp"
#include "process/transport.hpp"

namespace fencepost::detail {
namespace {

using tickets = std::array<int, 6>;

// Six threads take a ticket each, and then `judge` looks at them. The first process pauses in each
// execution until another has got that far too, so a search that is not split takes seconds.
class ticket_search {
 public:
  explicit ticket_search(void (*judge)(const tickets&), const model_options& options = {})
      : searched_{"m", [this, judge] { judge(take_tickets()); }, options} {}

  // Without what may differ between runs.
  result run(int jobs, const search_options& search = {}) {
    seen_->first = 0;
    seen_->shared = jobs == 1;
    const search_job job{&searched_, search};
    result found = run_batch({&job, 1}, {.jobs = jobs, .seconds_alone = 0.001}).at(0);
    EXPECT_TRUE(seen_->shared);
    found.seconds = 0;
    found.failed_part = 0;
    return found;
  }

  // Returns the result, once it has been the same with each number of processes.
  result run_each_way(const search_options& search = {}) {
    result alone = run(1, search);
    for (const int jobs : {2, 5}) {
      const result shared = run(jobs, search);
      EXPECT_EQ(shared.executions, alone.executions) << jobs;
      EXPECT_EQ(pack(shared), pack(alone)) << jobs;
    }
    return alone;
  }

  bool in_first_process() const { return seen_->first == getpid(); }

 private:
  struct processes {
    std::atomic<pid_t> first{0};
    std::atomic<bool> shared{false};
  };

  tickets take_tickets() {
    atomic<int> next{0};
    tickets taken{};
    parallel_n(6, [&](int i) {
      taken[i] = next.fetch_add(1, order<"jobs.ticket", std::memory_order_acq_rel>);
    });
    pid_t nobody = 0;
    seen_->first.compare_exchange_strong(nobody, getpid());
    if (!in_first_process()) seen_->shared = true;
    usleep(seen_->shared ? 1 : 10'000);
    return taken;
  }

  shared_with_children<processes> seen_;
  model searched_;
};

bool is_late(const tickets& taken) { return taken[0] == 3; }

TEST(jobs, change_nothing_in_a_search_that_holds) {
  const auto judge = [](const tickets& taken) {
    if (taken == tickets{5, 4, 3, 2, 1, 0}) reach("reversed");
    if (is_late(taken)) observe(std::to_string(taken[1]));
    assume(taken[0] != 1);
  };
  const result found =
      ticket_search(judge, {.must_reach = {"reversed"}}).run_each_way({.survey = true});
  EXPECT_EQ(found.verdict, verdict::exhausted);
  EXPECT_EQ(found.executions, 600U);
  EXPECT_EQ(found.blocked, 120U);
}

TEST(jobs, change_neither_the_counterexample_nor_the_count_before_it) {
  const auto judge = [](const tickets& taken) {
    observe(std::to_string(taken[1]));
    check(!is_late(taken));
  };
  const result found = ticket_search(judge).run_each_way();
  EXPECT_EQ(found.verdict, verdict::failed);
  EXPECT_GT(found.executions, 20U);
}

TEST(jobs, change_nothing_in_a_crash) {
  const auto judge = [](const tickets& taken) {
    if (is_late(taken)) std::abort();
  };
  EXPECT_TRUE(ticket_search(judge, {.expect = "crash"}).run_each_way().ok);
}

TEST(jobs, stop_at_a_bound_of_the_model_although_failures_follow) {
  const auto judge = [](const tickets& taken) {
    const atomic<bool> never{false};
    if (!is_late(taken)) return;
    check(choose(2) == 0);
    while (!never.load()) continue;
  };
  EXPECT_EQ(ticket_search(judge, {.max_steps = 50}).run_each_way().verdict, verdict::incomplete);
}

// More threads take a ticket after the six, so that the search is long enough for samples.
std::array<int, 5> take_more_tickets() {
  atomic<int> next{0};
  std::array<int, 5> taken{};
  parallel_n(5, [&](int i) { taken[i] = next.fetch_add(1, std::memory_order_relaxed); });
  return taken;
}

TEST(jobs, change_nothing_in_a_failure_that_a_sample_finds) {
  const auto judge = [](const tickets& taken) {
    take_more_tickets();
    check(taken[0] != 5);
  };
  const result found = ticket_search(judge).run_each_way({.interleaves_samples = true});
  EXPECT_EQ(found.verdict, verdict::failed);
  EXPECT_EQ(found.executions, 0U);
  EXPECT_GT(found.samples, 0U);
}

TEST(jobs, take_the_same_samples_before_a_failure_that_the_search_finds) {
  const auto judge = [](const tickets& taken) {
    check(take_more_tickets() != std::array{2, 4, 1, 3, 0} || taken != tickets{0, 3, 1, 4, 5, 2});
  };
  const result found = ticket_search(judge).run_each_way({.interleaves_samples = true});
  EXPECT_EQ(found.verdict, verdict::failed);
  EXPECT_GT(found.executions, 0U);
  EXPECT_GT(found.samples, 0U);
}

TEST(jobs, leave_a_share_of_a_search_a_share) {
  const search_share odd{64, [](std::uint64_t part) { return part % 2 == 1; }};
  const result found = ticket_search([](const tickets&) {}).run_each_way({.share = odd});
  EXPECT_TRUE(found.share_finished);
  EXPECT_EQ(found.verdict, verdict::incomplete);
  EXPECT_LT(found.executions, 720U);
}

TEST(jobs, never_pass_after_losing_a_worker) {
  static const ticket_search* running = nullptr;
  const auto judge = [](const tickets&) {
    if (!running->in_first_process()) std::raise(SIGKILL);
  };
  for (const model_options& options : {model_options{}, model_options{.expect = "crash"}}) {
    ticket_search search(judge, options);
    running = &search;
    const result found = search.run(2);
    EXPECT_FALSE(found.ok);
    EXPECT_THAT(found.failure.value().message, testing::HasSubstr("signal 9"));
  }
}

TEST(jobs, share_one_time_limit) {
  const auto judge = [](const tickets&) {
    for (int i = 0; i < 60; ++i) choose(2);
  };
  const result found = ticket_search(judge).run(3, {.time_limit = 0.5});
  EXPECT_EQ(found.verdict, verdict::incomplete);
  EXPECT_THAT(found.message, testing::HasSubstr("time limit"));
}

}  // namespace
}  // namespace fencepost::detail
