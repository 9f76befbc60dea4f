// All that the command line prints goes through here.
#pragma once

#include <string>
#include <string_view>

#include "process/batch.hpp"

namespace fencepost::cli {

// To standard output, unbuffered. Throws std::system_error if it cannot be written.
void print(std::string_view text);
void print_error(std::string_view text);

// A name for the file that print() writes to.
std::string standard_output_path();

// From now on only print() reaches standard output; what a model prints goes to standard error.
void reserve_standard_output();

// For batch_options::on_progress. Keeps one line up to date on standard error, if that is a
// terminal; the next print() or print_error() erases it.
void show_progress(const detail::batch_progress& progress);

}  // namespace fencepost::cli
