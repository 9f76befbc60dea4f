// Defines symbols that run their function on a second stack, and leave the caller's as it was.
//
// FENCEPOST_SWITCHING_SYMBOL(name, record) defines the symbol `name`. `record` names a variable
// with C linkage that holds make_hook_record("name", inside, outside), two functions of integers
// and pointers. The symbol calls `inside` on the second stack if there is one and the hooks are on.
// Otherwise it jumps to `outside`.
//
// The hooks are on while the thread-local pointer with the assembler name `fencepost_hooks_on` is
// not null. Whoever uses this header defines that variable.
//
// Each processor's header supplies the macro, and `entry_frame`, which lies at the top of the
// second stack while `inside` runs:
//   return_address()    where the caller resumes
//   return_to(code)     changes that
//   return_with(saved)  changes callee_saved, if the hooks clear registers
//   stack_argument(i)   the arguments that did not fit in registers
//   frame               the lowest word in use on the caller's stack, which is a frame record
//   callee_saved        the registers that hold the rest of the caller's state
#pragma once

#if defined(__x86_64__)
#include "platform/x86_64/hook_entry.hpp"
#else
#error "hooks have not been ported to this processor"
#endif

// The top of the running thread's second stack; null while it is in use, or if there is none.
extern "C" constinit thread_local void* fencepost_second_stack;

// While this is set, `inside` leaves nothing but its result in the registers that a call may
// change. A function that is no hook does the same with clear_scratch_registers().
extern "C" constinit bool fencepost_hooks_clear_registers;
