// A value that this process shares with the children that it forks later.
#pragma once

#include <new>
#include <type_traits>

#include "platform/pages.hpp"
#include "process/descriptor.hpp"

namespace fencepost::detail {

template <class T>
class shared_with_children {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  shared_with_children() {
    void* const page = platform::map_shared(sizeof(T));
    succeeded(page == nullptr ? -1 : 0, "cannot map memory to share with a search");
    value_ = new (page) T;
  }
  shared_with_children(const shared_with_children&) = delete;
  shared_with_children& operator=(const shared_with_children&) = delete;
  ~shared_with_children() { platform::unmap(value_, sizeof(T)); }

  T& operator*() const { return *value_; }
  T* operator->() const { return value_; }

 private:
  T* value_;
};

}  // namespace fencepost::detail
