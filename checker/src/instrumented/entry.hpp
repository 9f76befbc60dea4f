// How instrumented code, and the library calls that we replace, enter the checker.
//
// FENCEPOST_HOOK(name, inside, outside) defines the symbol `name`. Outside a model it jumps to
// `outside`. Inside one it calls `inside` on the thread's second stack, so that the checker leaves
// nothing on the model's: the search for spin loops compares that stack from one read to the next.
#pragma once

#include <dlfcn.h>

#include <array>
#include <cstdint>

namespace fencepost::detail::instrumented {

// What the way in leaves at the top of the second stack.
struct entry_frame {
  // On the model's stack: the caller's rbp, the return address, and any further arguments.
  const std::uintptr_t* frame;
  std::array<std::uintptr_t, 5> callee_saved;

  std::uintptr_t return_address() const { return frame[1]; }
};

// The definition that ours replaces.
template <class Function>
Function* replaced(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace fencepost::detail::instrumented

// The top of the running thread's second stack; null while it is in use, and outside a model.
extern "C" constinit thread_local void* fencepost_second_stack;

// `inside` and `outside` are function addresses; they take integers and pointers only.
#define FENCEPOST_HOOK(name, inside, outside)                                        \
  extern "C" {                                                                       \
  [[gnu::used]] constinit auto* fencepost_inside_##name = inside;                    \
  [[gnu::used]] constinit auto* fencepost_outside_##name = outside;                  \
  }                                                                                  \
  __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name \
          ":\n.cfi_startproc\n"                                                      \
          "movq fencepost_inside_" #name                                             \
          "(%rip), %r10\n"                                                           \
          "movq fencepost_outside_" #name                                            \
          "(%rip), %r11\n"                                                           \
          "jmp fencepost_enter\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

// Calls the library's own function, whatever its parameters, if they are at most seven words.
#define FENCEPOST_FORWARD(name)                                             \
  +[](long a, long b, long c, long d, long e, long f, long g) {             \
    using function = long(long, long, long, long, long, long, long);        \
    static constinit function* found = nullptr;                             \
    function* known = __atomic_load_n(&found, __ATOMIC_RELAXED);            \
    if (known == nullptr) {                                                 \
      known = ::fencepost::detail::instrumented::replaced<function>(#name); \
      __atomic_store_n(&found, known, __ATOMIC_RELAXED);                    \
    }                                                                       \
    return known(a, b, c, d, e, f, g);                                      \
  }

// Replaces a library function inside models only.
#define FENCEPOST_REPLACE(name, inside) FENCEPOST_HOOK(name, inside, FENCEPOST_FORWARD(name))
