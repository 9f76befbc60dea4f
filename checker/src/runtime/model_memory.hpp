// The stacks and heaps of a model's threads.
//
// Each thread has a stack and an arena at addresses that are the same in every execution and every
// process, so a pointer that one run stored in an atomic means the same in the next. While a thread
// has entered its arena, malloc and operator new draw from it. An address comes back within an
// execution only if the front end asks for that. reset() takes everything back at once, including
// what abandoned threads held.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "support/thread_set.hpp"

namespace fencepost::detail {

namespace model_memory {

inline constexpr std::uintptr_t base = std::uintptr_t{1} << 38;
inline constexpr std::uintptr_t region_size = std::uintptr_t{1} << 31;
inline constexpr std::size_t max_stack_size = std::size_t{256} << 20;
inline constexpr std::size_t heap_size = region_size - 2 * max_stack_size;

// Every byte of a new block has this value, up to `most_filled` of them. The rest are zero.
inline constexpr std::uint8_t first_filling = 0xcb;
inline constexpr std::uint8_t second_filling = 0xa7;
inline constexpr std::size_t most_filled = std::size_t{1} << 20;
inline constinit std::uint8_t filling = first_filling;

struct arena;
// Null while the checker's own code runs. platform/hook_entry.hpp tests it by this name.
extern constinit thread_local arena* entered __asm__("fencepost_hooks_on");

// Sets `entered`, and returns what it was. Compilers assume that malloc and operator new read no
// variable, so without the fences they drop a store that only an allocation would see.
inline arena* enter(arena* next) noexcept {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  arena* const previous = std::exchange(entered, next);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return previous;
}

inline bool contains(const void* address) noexcept {
  return reinterpret_cast<std::uintptr_t>(address) - base < thread_numbers * region_size;
}

inline bool is_heap(const void* address) noexcept {
  return contains(address) && reinterpret_cast<std::uintptr_t>(address) % region_size < heap_size;
}

// A stack with unmapped pages below it. Throws std::system_error if it cannot be mapped.
std::span<std::byte> stack_of(int thread, std::size_t size);
arena* arena_of(int thread) noexcept;
// More memory at a fixed address, for a front end's own use; once for each thread. Throws likewise.
std::span<std::byte> map_spare(int thread, std::size_t size);

bool is_stack(const void* address) noexcept;
// The thread whose stack, arena or spare memory holds an address that the model's memory contains.
inline int thread_holding(const void* address) noexcept {
  return static_cast<int>((reinterpret_cast<std::uintptr_t>(address) - base) / region_size);
}

// Whether a fault at this address means that a thread ran off its stack.
bool is_stack_guard(const void* address) noexcept;
// Whether the address lies in a block that this execution has freed.
bool is_freed(const void* address) noexcept;
// Whether it lies in a heap, above all that this execution has yet allocated there.
bool is_unallocated(const void* address) noexcept;

// Where the thread's next block will begin.
std::uintptr_t heap_top(int thread) noexcept;

struct leak {
  std::size_t blocks;
  std::size_t first_size;
  int first_thread;
  std::uintptr_t first_caller;  // the code address that allocated it
};
std::optional<leak> find_leak() noexcept;

void reset() noexcept;

}  // namespace model_memory

// Checker code that runs on a model's stack, and allocates, does so inside one of these.
class ordinary_heap {
 public:
  ordinary_heap() noexcept : arena_(model_memory::enter(nullptr)) {}
  ordinary_heap(const ordinary_heap&) = delete;
  ordinary_heap& operator=(const ordinary_heap&) = delete;
  ~ordinary_heap() { model_memory::enter(arena_); }

 private:
  model_memory::arena* arena_;
};

}  // namespace fencepost::detail
