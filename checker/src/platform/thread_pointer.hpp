// The register through which a thread finds its thread-local storage.
//
// Both functions are inline, since every switch between instrumented threads sets the register. The
// compiler does not know that thread_locals move with it, and may keep an address that it computed
// before: a function that sets the register should not use one on both sides.
#pragma once

#include <cstdint>
#include <cstdlib>

namespace fencepost::detail::platform {

#if defined(__x86_64__)

// Linux lets a program write the register itself since 5.9, where the processor can.
extern const bool can_write_thread_pointer;
void ask_kernel_to_set_thread_pointer(std::uintptr_t pointer);

inline std::uintptr_t get_thread_pointer() {
  std::uintptr_t pointer = 0;
  __asm__ volatile("movq %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

inline void set_thread_pointer(std::uintptr_t pointer) {
  if (!can_write_thread_pointer) [[unlikely]]
    return ask_kernel_to_set_thread_pointer(pointer);
  __asm__ volatile("wrfsbase %0" : : "r"(pointer) : "memory");
}

#elif defined(__aarch64__)

inline std::uintptr_t get_thread_pointer() {
  std::uintptr_t pointer = 0;
  __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
  return pointer;
}

inline void set_thread_pointer(std::uintptr_t pointer) {
  __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

#else

// Models on the seam share one thread's storage, and so run on any processor.
inline std::uintptr_t get_thread_pointer() { return 0; }
inline void set_thread_pointer(std::uintptr_t /*pointer*/) { std::abort(); }

#endif

}  // namespace fencepost::detail::platform
