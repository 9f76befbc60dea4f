// Keeps a call of a system library from running unseen.
//
// A function that the checker models is defined in the program, so nothing imports it. Every other
// import from a system library is sent through a stub, unless it is harmless and uses none of the
// caller's memory. Outside a model the stub does nothing. Inside one it checks the accesses of a
// harmless function, and refuses any other.
#pragma once

namespace fencepost::detail::instrumented {

// It runs before any initialiser, so that no code can keep a function's own address. A later call
// takes in the libraries that were loaded since. Throws std::system_error.
void redirect_imports();

}  // namespace fencepost::detail::instrumented
