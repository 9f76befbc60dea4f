// Tells the functions that only wrap an atomic operation, such as load_acquire(&x), from those that
// use one. What order a wrapper needs depends on who calls it.
//
// A wrapper is a few lines long, and is told what to act on or how: it takes a memory order, or a
// pointer or a reference to an atomic or a number, or is a member of a class that holds only one.
#pragma once

#include <fencepost/trace.hpp>

namespace fencepost::detail::names {

// If the running thread is in a wrapper, the line outside any wrapper that called it. The result
// lives as long as the process. Call it inside an ordinary_heap.
const source_place* caller_of_wrapper();

}  // namespace fencepost::detail::names
