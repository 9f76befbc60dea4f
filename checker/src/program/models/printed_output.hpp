// What the failing execution printed. A search discards all output, but runs a failure once more to
// describe it.
#pragma once

#include <string>

namespace fencepost::program {

// From inside a model. Standard output and error are kept from here on, and what was kept is lost.
void keep_printed_output();

// The last lines under a heading, to follow a failure's message. Empty if there are none.
std::string printed_output();

}  // namespace fencepost::program
