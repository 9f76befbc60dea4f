// A value that this process shares with the children that it forks later.
#pragma once

#include <sys/mman.h>

#include <new>
#include <type_traits>

#include "process/descriptor.hpp"

namespace fencepost::detail {

template <class T>
class shared_with_children {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  shared_with_children() {
    void* const page =
        mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    succeeded(page == MAP_FAILED ? -1 : 0, "cannot map memory to share with a search");
    value_ = new (page) T;
  }
  shared_with_children(const shared_with_children&) = delete;
  shared_with_children& operator=(const shared_with_children&) = delete;
  ~shared_with_children() { munmap(value_, sizeof(T)); }

  T& operator*() const { return *value_; }
  T* operator->() const { return value_; }

 private:
  T* value_;
};

}  // namespace fencepost::detail
