// Decides what becomes of a program with its own main. docs/existing-tests.md gives the rule.
#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <string_view>

#include "cli/command.hpp"
#include "process/descriptor.hpp"
#include "process/guard.hpp"
#include "program/entry_points.hpp"
#include "program/models/command_line.hpp"
#include "program/models/googletest.hpp"
#include "program/models/main_model.hpp"
#include "program/models/ordinary_run.hpp"
#include "program/models/surroundings.hpp"

extern "C" {
// The names of the compilers, from object_mark.h.
[[gnu::weak]] extern const char __start_fencepost_compilers[];
[[gnu::weak]] extern const char __stop_fencepost_compilers[];
// Defined beside the main that the wrappers link if the program has none.
[[gnu::weak]] extern const bool fencepost_supplies_main;
}

namespace fencepost::program {
namespace {

// Clang's code needs more care, so it is the one to name if there are both.
void note_compiler() {
  const char* chosen = "g++";
  for (const char* name = __start_fencepost_compilers; name != __stop_fencepost_compilers;
       name += std::string_view(name).size() + 1) {
    if (*name != '\0' && !std::string_view(chosen).starts_with("clang")) chosen = name;
  }
  [[maybe_unused]] const detail::compiler_note noted(chosen, false);
}

[[noreturn]] void refuse_input(const std::string& message) {
  say(message);
  detail::leave_process(static_cast<int>(cli::exit_status::bad_input));
}

// Standard output is left for the program's own run, which follows if this returns.
void report_on_standard_error(const command_line& given) {
  const detail::descriptor kept(dup(STDOUT_FILENO));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  if (const int status = given.run(); status != 0) detail::leave_process(status);
  dup2(kept.get(), STDOUT_FILENO);
}

// Whether the program, which may be a generator, is to have an ordinary run. That is so only if a
// search has met no thread, and no failure that such a run might hide.
bool needs_ordinary_run(const main_call& call, const command_line& given, runner by) {
  if (has_started_threads() || registered_models().size() > 1) return false;
  if (by == runner::build ? given.is_for_this_program_alone() : !given.is_plain_check()) {
    return false;
  }
  const first_look seen = take_first_look(call);
  if (seen == first_look::starts_thread || seen == first_look::fails) return false;
  if (by == runner::build) return true;
  if (seen == first_look::holds) {
    report_on_standard_error(given);
    return true;
  }
  if (seen != first_look::is_refused) return false;
  say("NOT CHECKED: main does something that the checker does not model before it starts any "
      "thread, so it runs as an ordinary program. FENCEPOST_MODE=search shows what.");
  search_on_fork(given);
  return true;
}

// Returns if main is to be called for real.
void search_unless_ordinary(const main_call& call) {
  const char* const set_mode = std::getenv("FENCEPOST_MODE");
  const std::string mode = set_mode != nullptr ? set_mode : "";
  const runner by = who_runs_this_program();
  if (by == runner::configure || mode == "run") return;
  if (!mode.empty() && mode != "search") {
    refuse_input("FENCEPOST_MODE is '" + mode + "'; use search or run");
  }
  note_compiler();
  // It is never destroyed, because exit handlers use it.
  const command_line& given = *new command_line(call.argc, call.argv);
  if (&fencepost_supplies_main != nullptr) {
    if (call.argc > 1) return;
    given.run_and_exit();
  }
  if (googletest::is_linked() && !is_restart()) {
    googletest::search_when_tests_run(given);
    return search_at_exit_after_threads(given);
  }
  const model made = make_main_model(call);
  register_model(is_restart() ? with_thread_required(made) : made);
  if (mode == "search" || is_restart() || !needs_ordinary_run(call, given, by))
    given.run_and_exit();
  search_on_first_thread(given);
}

}  // namespace
}  // namespace fencepost::program

int fencepost_run_program(fencepost::program::main_function* users_main, int argc, char** argv,
                          char** environment) {
  try {
    fencepost::program::search_unless_ordinary({users_main, argc, argv, environment});
  } catch (const std::exception& error) {
    fencepost::program::refuse_input(error.what());
  }
  errno = 0;
  return users_main(argc, argv, environment);
}
