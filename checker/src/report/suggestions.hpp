// The commands that messages suggest. `arguments` are those of the checker, quoted for a shell.
#pragma once

#include <string>
#include <string_view>

namespace fencepost::detail {

// A whole command, in FENCEPOST_ARGS form if that is how this program takes one.
std::string command_to_paste(std::string_view program, std::string_view arguments);

// For the middle of a sentence, in backquotes. The program is left out where that is clear enough.
std::string mention_of(std::string_view arguments);

}  // namespace fencepost::detail
