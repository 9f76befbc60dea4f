#include "program/models/main_model.hpp"

#include <fmt/format.h>

#include <array>
#include <string_view>

#include "instrumented/front_end.hpp"
#include "process/batch.hpp"
#include "process/guard.hpp"
#include "program/models/static_destructors.hpp"
#include "program/models/test_model.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::program {
namespace {

using detail::instrumented::this_run;

constexpr std::string_view status_failure = "the program's exit status is not 0";
constexpr const char* first_thread = "the program starts a thread";
constexpr double seconds_for_first_look = 2;

void fail_by_status(const char* how, int status, std::uintptr_t code) {
  // Not on the heap, since the call need not return.
  std::array<char, 96> summary{};
  fmt::format_to_n(summary.data(), summary.size() - 1, "{}: {} {}", status_failure, how, status);
  this_run().fail(failure_kind::check, summary.data(), {nullptr, code});
}

void exit_from_main(int status, bool runs_handlers, std::uintptr_t caller) {
  if (status != 0) {
    const detail::ordinary_heap scope;
    fail_by_status("it called exit with", status, caller);
  }
  if (this_run().current_thread() != 0) {
    this_run().give_up(
        "a thread other than the main one called exit(0), which the checker does not model");
  }
  this_run().threads().exit_process(runs_handlers);
}

// As a return address, which is looked up one byte earlier.
std::uintptr_t code_of(const main_call& call) {
  return reinterpret_cast<std::uintptr_t>(call.function) + 1;
}

void run_main(const main_call& call, const std::vector<static_destructor>& destructors) {
  detail::exit_in_model = exit_from_main;
  for (const auto& [run, object] : destructors) this_run().threads().at_exit({run, object});
  // Writes to the arguments are undone after each execution, like those to globals.
  const int status = call.function(call.argc, call.argv, call.environment);
  if (status == 0) return;
  const detail::ordinary_heap scope;
  fail_by_status("main returned", status, code_of(call));
}

}  // namespace

model make_main_model(const main_call& call) {
  return make_test_model(
      "main", [call, destructors = static_destructors()] { run_main(call, destructors); },
      detail::describe({nullptr, code_of(call)}));
}

model with_thread_required(model made) {
  static constexpr const char* label = "the start of a thread, as the ordinary run did";
  made.options.must_reach = {label};
  made.body = [body = std::move(made.body)] {
    this_run().threads().call_before_each_thread([] { reach(label); });
    body();
  };
  return made;
}

first_look take_first_look(const main_call& call) {
  model looked_at = make_main_model(call);
  // With one thread this assumes nothing, and lets the search past assembly.
  looked_at.options.assume_x86 = true;
  looked_at.body = [body = std::move(looked_at.body)] {
    this_run().threads().call_before_each_thread([] { this_run().give_up(first_thread); });
    body();
  };
  const detail::search_job job{&looked_at, {.time_limit = seconds_for_first_look}};
  const result found = detail::run_batch({&job, 1}).front();
  if (found.ok) return first_look::holds;
  if (found.failure) {
    const bool is_status = found.failure->summary.starts_with(status_failure);
    return is_status && found.executions == 0 ? first_look::has_status : first_look::fails;
  }
  if (found.message == first_thread) return first_look::starts_thread;
  const bool is_long = found.message.starts_with("the time limit") ||
                       found.message.find(".max_steps") != std::string::npos;
  return is_long ? first_look::is_long : first_look::is_refused;
}

}  // namespace fencepost::program
