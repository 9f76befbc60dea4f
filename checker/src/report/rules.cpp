#include "report/rules.hpp"

#include <array>

namespace fencepost::detail {
namespace {

constexpr std::string_view replay =
    "The message shows an execution in which this happens, and the command that replays it.";
constexpr std::string_view finish =
    "Nothing is proved. The message gives the cause; raise that limit, or make the model smaller.";
constexpr std::string_view search_cycles =
    "C++20 may allow executions that were not searched. Run again with --memory-model rc11-lb.";

constexpr std::array<rule, 19> rules{{
    {"check", "A check or an assertion fails.", replay},
    {"data-race", "Two threads access the same memory, and nothing orders them.", replay},
    {"use-after-destroy", "An object is used after it was destroyed.", replay},
    {"leak", "An object is never destroyed.", replay},
    {"deadlock", "Threads are blocked for ever.", replay},
    {"livelock", "A thread spins for ever.", replay},
    {"exception", "An exception is not caught.", replay},
    {"crash", "The program crashes.", replay},
    {"misuse", "An operation is used against its rules.", replay},
    {"uninitialised", "Memory is read before it is written.", replay},
    {"incomplete", "The search of a model did not finish.", finish},
    {"undecided", "The audit could not tell whether a memory order is needed.", finish},
    {"vacuous", "A model never gets as far as what it should test.",
     "Nothing is proved. Look at the model's assumptions, and at the labels that it must reach."},
    {"expected-failure", "A model that is meant to fail does not fail as expected.",
     "Restore the bug that the model shows, or change its .expect."},
    {"engines-disagree", "Relacy saw something that the exact engine did not.",
     "That is a fault in one of the engines, or one of Relacy's known errors."},
    {"removable", "Every model still holds with a weaker memory order here.",
     "Weaken the order, or add a model that needs it."},
    {"unreached", "No model runs this atomic operation.", "Add a model that runs it."},
    {"load-buffering-race", "A store could overtake an earlier load.", search_cycles},
    {"load-buffering", "A weaker order here would let a store overtake an earlier load.",
     search_cycles},
}};

}  // namespace

rule rule_named(std::string_view id) {
  for (const rule& each : rules) {
    if (each.id == id) return each;
  }
  return {id, "A model does not hold.", "The message gives the cause."};
}

}  // namespace fencepost::detail
