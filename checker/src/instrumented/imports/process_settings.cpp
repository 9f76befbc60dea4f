// Calls with which a test's main sets up its process. Most are answered here and never made: the
// setting would outlive the execution, and nothing in a model depends on it.
#include <getopt.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "instrumented/imports/effects.hpp"
#include "instrumented/system/call.hpp"

namespace fencepost::detail::instrumented {
namespace effects {
namespace {

// Both are put back after each execution, like the model's own globals.
constinit std::array<struct sigaction, NSIG> signal_actions{};
constinit bool has_begun_options = false;

void is_left_out(const library_call& call) { call.arguments.return_null_instead(); }

template <class T>
void give_back(T* to, const T& value) {
  if (to == nullptr) return;
  writes(to, sizeof value);
  *to = value;
}

struct sigaction& action_named_by(const library_call& call) {
  if (call.number(0) <= 0 || call.number(0) >= NSIG) refuse_call(call);
  return signal_actions[call.number(0)];
}

// A handler never runs, so whatever would send it a signal is refused.
void set_action(const library_call& call, const struct sigaction& action) {
  struct sigaction& kept = action_named_by(call);
  this_run().memory().before_write(&kept, sizeof kept);
  kept = action;
}

void sets_signal_action(const library_call& call) {
  const struct sigaction before = action_named_by(call);
  if (const auto* const given = call.pointer<const struct sigaction>(1)) {
    reads(given, sizeof *given);
    set_action(call, *given);
  }
  give_back(call.pointer<struct sigaction>(2), before);
  is_left_out(call);
}

void sets_signal_handler(const library_call& call) {
  struct sigaction action {};
  action.sa_handler = reinterpret_cast<sighandler_t>(call.size(1));
  set_action(call, action);
  is_left_out(call);
}

void raises_signal(const library_call& call) {
  if (action_named_by(call).sa_handler != SIG_DFL) refuse("raise of a signal that has a handler");
}

// With no handler it is a watchdog, and the search finds a hang by itself.
void sets_alarm(const library_call& call) {
  if (call.number(0) != 0 && signal_actions[SIGALRM].sa_handler != SIG_DFL) {
    refuse("alarm with a handler for SIGALRM");
  }
  is_left_out(call);
}

void gives_name(const library_call& call) {
  constexpr int name_mapping = 0x53564d41;  // PR_SET_VMA, which older headers lack
  if (call.number(0) != PR_SET_NAME && call.number(0) != name_mapping) refuse_call(call);
  is_left_out(call);
}

// The call runs for real. Zero in optind has the C library forget the last execution's calls.
void parses_options(const library_call& call) {
  for (int* each : {&optind, &optopt}) writes(each, sizeof *each);
  writes(&optarg, sizeof optarg);
  writes(call.pointer(1), call.number(0) * sizeof(char*));
  if (has_begun_options) return;
  this_run().memory().before_write(&has_begun_options, sizeof has_begun_options);
  has_begun_options = true;
  if (optind == 1) optind = 0;
}

void parses_long_options(const library_call& call) {
  parses_options(call);
  for (const auto* each = call.pointer<const option>(3); each != nullptr && each->name != nullptr;
       ++each) {
    if (each->flag != nullptr) writes(each->flag, sizeof *each->flag);
  }
  out<4, sizeof(int)>(call);
}

void uses_no_resources(const library_call& call) {
  give_back(call.pointer<rusage>(1), {});
  is_left_out(call);
}

void has_usual_priority(const library_call& call) {
  give_back(call.pointer<int>(1), SCHED_OTHER);
  give_back(call.pointer<sched_param>(2), {});
  is_left_out(call);
}

struct setting_row {
  std::string_view name;
  call_effect effect;
};

constexpr setting_row setting_rows[]{
    {"sigaction", sets_signal_action},
    {"signal", sets_signal_handler},
    {"__sysv_signal", sets_signal_handler},
    {"raise", raises_signal},
    {"alarm", sets_alarm},
    {"prctl", gives_name},
    {"getopt", parses_options},
    {"__posix_getopt", parses_options},
    {"getopt_long", parses_long_options},
    {"getopt_long_only", parses_long_options},
    {"getrusage", uses_no_resources},
    {"setvbuf", is_left_out},
    {"setbuf", is_left_out},
    {"setlinebuf", is_left_out},
    {"_ZNSt8ios_base15sync_with_stdioEb", is_left_out},
    {"pthread_setconcurrency", is_left_out},
    {"pthread_getschedparam", has_usual_priority},
    {"pthread_setschedparam", is_left_out},
    {"pthread_setschedprio", is_left_out},
    {"setpriority", is_left_out},
    // A model cannot fork.
    {"__register_atfork", is_left_out},
};

}  // namespace
}  // namespace effects

std::optional<call_effect> effect_on_process(std::string_view name) {
  for (const auto& [listed, effect] : effects::setting_rows) {
    if (name == listed) return effect;
  }
  return std::nullopt;
}

}  // namespace fencepost::detail::instrumented
