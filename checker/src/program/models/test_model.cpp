#include "program/models/test_model.hpp"

#include <utility>

#include "instrumented/front_end.hpp"
#include "process/guard.hpp"
#include "program/models/ordinary_run.hpp"
#include "program/models/printed_output.hpp"

namespace fencepost::program {
namespace {

constexpr std::size_t test_steps = 1'000'000;
constexpr std::size_t test_stack_size = std::size_t{8} << 20;  // as on Linux

// A skip that depends on what other threads did leaves a search cut short, and stays incomplete.
void accept_early_skip(result& found) {
  constexpr std::string_view skip = "the model called GTEST_SKIP";
  if (found.verdict != verdict::incomplete || !found.message.starts_with(skip) ||
      found.executions != 0 || found.threads != 0) {
    return;
  }
  found.verdict = verdict::skipped;
  found.ok = true;
  // CTest looks for this mark.
  found.message.replace(0, skip.size(), "[  SKIPPED ] by GTEST_SKIP");
}

void amend_test_result(result& found) {
  accept_early_skip(found);
  if (found.failure) found.failure->message += printed_output();
}

void begin_test(bool follows_threads) {
  detail::instrumented::front_end& run = detail::instrumented::this_run();
  if (follows_threads) {
    run.give_up(
        "a thread was started before the test began, as by a static constructor, and the checker "
        "cannot see it. Start it in main or in the test, or on first use");
  }
  run.threads().end_as_process();
  // A replay prints as it goes.
  if (run.context().state.is_describing() && !run.context().search.schedule) keep_printed_output();
}

}  // namespace

model make_test_model(std::string name, std::function<void()> body, source_place place) {
  detail::amend_result = amend_test_result;
  return {.name = std::move(name),
          .body =
              [body = std::move(body), follows_threads = has_started_threads()] {
                begin_test(follows_threads);
                body();
              },
          .options = {.max_steps = test_steps, .stack_size = test_stack_size},
          .place = std::move(place)};
}

}  // namespace fencepost::program
