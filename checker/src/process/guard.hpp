// Turns what would end the process from inside a model into a result with a trace.
#pragma once

#include <csignal>
#include <cstdint>
#include <string>

#include <fencepost/model.hpp>

namespace fencepost::detail {

// Makes a search give up from inside a thread that never reaches the checker. The reason is the
// time limit if the search's monitor says `stop`, and otherwise that a run has stalled.
inline constexpr int give_up_signal = SIGXCPU;

std::string give_up_reason(bool out_of_time);
std::string describe_signal(int number);  // "signal 9 (Killed)"

// explore(), where a fatal signal, a stack overflow, a failed assert, abort() or any form of exit()
// in the model is a crash, and a failure has its replay token. It takes over this process's signal
// handlers for good.
result explore_guarded(const model& searched, const search_options& search);

// These are for a program whose own tests are the models. The first sees each result of
// explore_guarded(). The second takes a model's exit() and its like, and does not return.
inline void (*amend_result)(result& found) = nullptr;
inline void (*exit_in_model)(int status, bool runs_handlers, std::uintptr_t caller) = nullptr;

// Sends what is printed to standard output to `target` instead, for good.
void divert_model_output(int target);

// Ends the process without flushing or destroying anything, even from inside a model.
[[noreturn]] void leave_process(int status);

}  // namespace fencepost::detail
