// The seam: the only place where a production build and a checked build differ.
//
// It gives atomic<T>, atomic_flag, cell<T>, cells<T>, atomic_words, fence, mutex,
// condition_variable, clock, spin_until and order<"name", ...>. In production they are the standard
// library's. Linking fencepost::checker defines FENCEPOST_CHECKED, which sends every operation to
// the model checker instead.
//
// Each build has its own inline namespace, FENCEPOST_BUILD, so that mixing the two fails to link.
// Code written on the seam belongs in it too: `namespace fencepost::inline FENCEPOST_BUILD`.
#pragma once

#ifdef FENCEPOST_CHECKED
#define FENCEPOST_BUILD checked
#include <fencepost/checked/seam.hpp>
#else
#define FENCEPOST_BUILD native
#include <fencepost/sync/native.hpp>
#endif

#include <fencepost/sync/atomic_words.hpp>
#include <fencepost/sync/cells.hpp>
