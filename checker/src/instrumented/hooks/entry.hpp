// How instrumented code, and the library calls that we replace, enter the checker.
//
// FENCEPOST_HOOK(name, inside, outside) defines the symbol `name`. Outside a model it jumps to
// `outside`. Inside one it calls `inside` on the thread's second stack, so that the checker leaves
// nothing on the model's: the search for spin loops compares that stack from one read to the next.
#pragma once

#include "platform/c_library.hpp"
#include "platform/hook_entry.hpp"

namespace fencepost::detail::instrumented {

using platform::entry_frame;

}  // namespace fencepost::detail::instrumented

// `inside` and `outside` are function addresses; they take integers and pointers only.
#define FENCEPOST_HOOK(name, inside, outside)                                  \
  extern "C" {                                                                 \
  [[gnu::used]] constinit auto fencepost_hook_##name =                         \
      ::fencepost::detail::platform::make_hook_record(#name, inside, outside); \
  }                                                                            \
  FENCEPOST_SWITCHING_SYMBOL(name, fencepost_hook_##name)

// Calls the library's own function, whatever its parameters, if they are at most seven words.
#define FENCEPOST_FORWARD(name)                                                \
  +[](long a, long b, long c, long d, long e, long f, long g) {                \
    using function = long(long, long, long, long, long, long, long);           \
    static constinit function* found = nullptr;                                \
    function* known = __atomic_load_n(&found, __ATOMIC_RELAXED);               \
    if (known == nullptr) {                                                    \
      known = ::fencepost::detail::platform::next_definition<function>(#name); \
      __atomic_store_n(&found, known, __ATOMIC_RELAXED);                       \
    }                                                                          \
    return known(a, b, c, d, e, f, g);                                         \
  }

// Replaces a library function inside models only.
#define FENCEPOST_REPLACE(name, inside) FENCEPOST_HOOK(name, inside, FENCEPOST_FORWARD(name))
