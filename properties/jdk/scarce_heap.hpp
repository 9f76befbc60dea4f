// Replaces operator new, so that a test can make any one allocation fail. Include it in one file of
// a program that has one thread.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace fencepost::testing {

// While one exists, the allocation of that number fails, counting from 1. An allocation that has no
// way to report a failure ends the process.
class scarce_heap {
 public:
  explicit scarce_heap(int failing) noexcept : left_(failing) { current = this; }
  scarce_heap(const scarce_heap&) = delete;
  scarce_heap& operator=(const scarce_heap&) = delete;
  ~scarce_heap() { current = nullptr; }

  bool has_failed() const noexcept { return left_ <= 0; }

  static void* allocate(std::size_t size, std::align_val_t alignment, bool may_fail) noexcept {
    if (current != nullptr && !may_fail) {
      std::fputs("a try_ form used an allocation that cannot report a failure\n", stderr);
      std::abort();
    }
    if (current != nullptr && --current->left_ == 0) return nullptr;
    const auto unit = static_cast<std::size_t>(alignment);
    return std::aligned_alloc(unit, (size / unit + 1) * unit);
  }

  static constexpr std::align_val_t usual{alignof(std::max_align_t)};

 private:
  static inline scarce_heap* current = nullptr;

  int left_;
};

}  // namespace fencepost::testing

// The library's other forms call these, and its operator delete calls free.
// NOLINTBEGIN(misc-definitions-in-headers, misc-new-delete-overloads)
[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  return fencepost::testing::scarce_heap::allocate(size, alignment, false);
}
[[gnu::noinline]] void* operator new(std::size_t size) {
  return operator new(size, fencepost::testing::scarce_heap::usual);
}
[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment,
                                     const std::nothrow_t&) noexcept {
  return fencepost::testing::scarce_heap::allocate(size, alignment, true);
}
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& tag) noexcept {
  return operator new(size, fencepost::testing::scarce_heap::usual, tag);
}
[[gnu::noinline]] void* operator new[](std::size_t size, const std::nothrow_t& tag) noexcept {
  return operator new(size, tag);
}
// NOLINTEND(misc-definitions-in-headers, misc-new-delete-overloads)
