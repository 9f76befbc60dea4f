// Replaces the process's allocation functions. Outside a model they are the C library's. So are
// that library's own calls inside one, since a stream's buffer, say, must outlive the execution.
#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>

#include "platform/c_library.hpp"
#include "runtime/arena.hpp"
#include "runtime/model_memory.hpp"

#define FENCEPOST_CALLER reinterpret_cast<std::uintptr_t>(__builtin_return_address(0))

namespace fencepost::detail::model_memory {
namespace {

constexpr std::size_t default_alignment = alignof(std::max_align_t);

platform::c_library_code c_library;

bool is_models(std::uintptr_t caller) { return entered != nullptr && !c_library.holds(caller); }

bool is_kept(std::uintptr_t caller) { return is_models(caller) && keeps_outside_blocks; }

void* obtain(std::size_t size, std::size_t alignment, std::uintptr_t caller) {
  if (is_models(caller)) return allocate(size, std::max(alignment, default_alignment), caller);
  return alignment <= default_alignment ? platform::system_malloc(size)
                                        : platform::system_memalign(alignment, size);
}

void* obtain_or_throw(std::size_t size, std::size_t alignment, std::uintptr_t caller) {
  for (;;) {
    if (void* memory = obtain(size, alignment, caller)) return memory;
    const std::new_handler handler = std::get_new_handler();
    if (handler == nullptr) throw std::bad_alloc();
    handler();
  }
}

char* duplicate(const char* text, std::size_t length, std::uintptr_t caller) {
  auto* copy = static_cast<char*>(obtain(length + 1, 1, caller));
  if (copy != nullptr) *std::copy_n(text, length, copy) = '\0';
  return copy;
}

}  // namespace

constinit bool keeps_outside_blocks = false;

void find_c_library() {
  const ordinary_heap scope;
  c_library = platform::find_c_library_code();
}

}  // namespace fencepost::detail::model_memory

namespace heap = fencepost::detail::model_memory;
namespace platform = fencepost::detail::platform;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" {

void* malloc(std::size_t size) noexcept { return heap::obtain(size, 1, FENCEPOST_CALLER); }

void* calloc(std::size_t count, std::size_t size) noexcept {
  if (!heap::is_models(FENCEPOST_CALLER)) return platform::system_calloc(count, size);
  std::size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) return nullptr;
  return heap::allocate_zeroed(total, FENCEPOST_CALLER);
}

void free(void* memory) noexcept {
  if (heap::contains(memory)) {
    heap::release(memory, FENCEPOST_CALLER);
  } else if (!heap::is_kept(FENCEPOST_CALLER)) {
    platform::system_free(memory);
  }
}

void* realloc(void* memory, std::size_t size) noexcept {
  const bool outside = memory != nullptr && !heap::contains(memory);
  if (outside && !heap::is_kept(FENCEPOST_CALLER)) return platform::system_realloc(memory, size);
  void* const moved = heap::obtain(size, 1, FENCEPOST_CALLER);
  if (moved == nullptr || memory == nullptr) return moved;
  std::memcpy(moved, memory,
              std::min(size, outside ? platform::system_block_size(memory)
                                     : heap::block_around(memory).size));
  if (!outside) heap::release(memory, FENCEPOST_CALLER);
  return moved;
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return heap::obtain(size, std::bit_ceil(alignment), FENCEPOST_CALLER);
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return heap::obtain(size, std::bit_ceil(alignment), FENCEPOST_CALLER);
}

int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* const obtained = heap::obtain(size, alignment, FENCEPOST_CALLER);
  if (obtained == nullptr) return ENOMEM;
  // By a real call of memmove, whose write a search of all memory sees.
  const volatile std::size_t pointer_size = sizeof obtained;
  std::memmove(memory, &obtained, pointer_size);
  return 0;
}

char* strdup(const char* text) noexcept {
  return heap::duplicate(text, std::strlen(text), FENCEPOST_CALLER);
}

char* strndup(const char* text, std::size_t limit) noexcept {
  return heap::duplicate(text, strnlen(text, limit), FENCEPOST_CALLER);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// The standard library's own would reach malloc as well, but would hide who called. These are weak,
// so that a program can still supply its own, and the standard operator delete calls free.
// NOLINTBEGIN(misc-new-delete-overloads)
[[gnu::weak]] void* operator new(std::size_t size) {
  return heap::obtain_or_throw(size, 1, FENCEPOST_CALLER);
}

[[gnu::weak]] void* operator new(std::size_t size, std::align_val_t alignment) {
  return heap::obtain_or_throw(size, static_cast<std::size_t>(alignment), FENCEPOST_CALLER);
}
// NOLINTEND(misc-new-delete-overloads)
