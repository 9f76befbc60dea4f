// Memory that may run out, in a program that may have no exceptions.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <new>

#include <fencepost/failure.hpp>

namespace fencepost {

// A std::pmr::memory_resource can refuse only by throwing. This one returns null.
class fallible_resource : public std::pmr::memory_resource {
 public:
  virtual void* try_allocate(std::size_t bytes, std::size_t alignment) noexcept = 0;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) final {
    void* const block = try_allocate(bytes, alignment);
    if (block == nullptr) detail::fail_for_memory();
    return block;
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

namespace detail {

// Returns null if the resource has run out. Without exceptions, only the default one can say so.
inline void* try_allocate(std::pmr::memory_resource& memory, std::size_t bytes,
                          std::size_t alignment) {
#ifdef __cpp_exceptions
  try {
    return memory.allocate(bytes, alignment);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
#else
  if (&memory != std::pmr::new_delete_resource()) return memory.allocate(bytes, alignment);
  return ::operator new (bytes, std::align_val_t{alignment}, std::nothrow);
#endif
}

}  // namespace detail
}  // namespace fencepost
