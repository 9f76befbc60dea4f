// Keeps a program that runs for real from passing with threads that nobody checked.
#pragma once

#include "program/models/command_line.hpp"

namespace fencepost::program {

// Whether the process has ever had a second thread.
bool has_started_threads();

// Each of these has the program start again, with main as a model, which then shows what kept the
// search from that thread. `given` must last as long as the process.
void search_on_first_thread(const command_line& given);
void search_on_fork(const command_line& given);
void search_at_exit_after_threads(const command_line& given);

// Whether this is that second start.
bool is_restart();

}  // namespace fencepost::program
