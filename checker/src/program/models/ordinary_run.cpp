#include "program/models/ordinary_run.hpp"

#include <pthread.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/command.hpp"
#include "platform/process.hpp"
#include "process/guard.hpp"
#include "runtime/real_threads.hpp"

namespace fencepost::program {
namespace {

constexpr const char* restart_variable = "FENCEPOST_HAS_RESTARTED";

constinit const command_line* to_restart = nullptr;

[[noreturn]] void restart_as_model() {
  std::vector<char*> words;
  for (const std::string& each : to_restart->own_words()) {
    words.push_back(const_cast<char*>(each.c_str()));
  }
  words.push_back(nullptr);
  setenv(restart_variable, "1", 1);
  execv(detail::platform::own_program_path, words.data());
  say("the program has started a thread, and cannot be started again to search it");
  detail::leave_process(static_cast<int>(cli::exit_status::inconclusive));
}

}  // namespace

bool is_restart() { return std::getenv(restart_variable) != nullptr; }

bool has_started_threads() { return __libc_single_threaded == 0; }

void search_on_first_thread(const command_line& given) {
  detail::before_real_thread = restart_as_model;
  // The C library starts some without that call, as for thrd_create and timer_create.
  search_at_exit_after_threads(given);
}

void search_on_fork(const command_line& given) {
  to_restart = &given;
  pthread_atfork(restart_as_model, nullptr, nullptr);
}

void search_at_exit_after_threads(const command_line& given) {
  to_restart = &given;
  const auto check = [] {
    if (has_started_threads()) restart_as_model();
  };
  std::atexit(check);
  std::at_quick_exit(check);
}

}  // namespace fencepost::program
