// Tells the functions that only wrap an atomic operation, such as load_acquire(&x), from those that
// use one. What order a wrapper needs depends on who calls it.
//
// A wrapper is a few lines long, and takes a memory order or else is named for an atomic operation
// and acts on one word: an atomic, a number, or a class that holds only one. The name matters,
// since a lock-free stack is also one word with short members.
#pragma once

#include <fencepost/trace.hpp>

namespace fencepost::detail::names {

// If the running thread is in a wrapper, the line outside any wrapper that called it. The result
// lives as long as the process. Call it inside an ordinary_heap.
const source_place* caller_of_wrapper();

}  // namespace fencepost::detail::names
