// Reads and clears the running thread's stack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace fencepost::detail::platform {

// Walks outwards from `frame`, through code that keeps frame pointers, while visit(frame) is true.
// It stops at `stack_top`, and at a link that does not lead up the stack. Prebuilt code may keep
// any number in the frame pointer's register.
template <class Visitor>
void walk_frames(const std::uintptr_t* frame, const void* stack_top, Visitor visit) {
  // On x86-64 and AArch64 alike, a frame record is the caller's record and then the return address.
  const std::uintptr_t highest = reinterpret_cast<std::uintptr_t>(stack_top) - 2 * sizeof *frame;
  while (visit(frame)) {
    const std::uintptr_t outer = frame[0];
    if (outer <= reinterpret_cast<std::uintptr_t>(frame) || outer > highest) return;
    frame = reinterpret_cast<const std::uintptr_t*>(outer);
  }
}

// The first on that walk that `wanted` accepts.
template <class Predicate>
std::optional<std::uintptr_t> find_return_address(const std::uintptr_t* innermost,
                                                  const void* stack_top, Predicate wanted) {
  std::optional<std::uintptr_t> found;
  walk_frames(innermost, stack_top, [&](const std::uintptr_t* frame) {
    if (wanted(frame[1])) found = frame[1];
    return !found;
  });
  return found;
}

#if defined(__x86_64__)

// Zeroes the unused stack from `bottom` up to the calling function's frame. A call would leave its
// own frame there, so this is always inlined.
[[gnu::always_inline]] inline void clear_stack_down_to(const std::byte* bottom) {
  // The 128 bytes below the stack pointer are the red zone, which the caller may be using.
  __asm__ volatile(
      "leaq -128(%%rsp), %%rcx; subq %%rdi, %%rcx; jbe 1f; shrq $3, %%rcx; rep stosq; 1:"
      : "+D"(bottom)
      : "a"(0)
      : "rcx", "memory", "cc");
}

#endif

}  // namespace fencepost::detail::platform
