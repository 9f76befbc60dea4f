// Stands in front of libstdc++'s header of this name in an instrumented build.
//
// The library waits by spinning, and then on a futex through a table that all atomics share. Inside
// a model, atomic::wait and notify_* are instead the operations that the standard describes.
#pragma once

#define __atomic_wait_address_v __library_wait_address_v
#define __atomic_wait_address __library_wait_address
#define __atomic_notify_address __library_notify_address
#include_next <bits/atomic_wait.h>
#undef __atomic_wait_address_v
#undef __atomic_wait_address
#undef __atomic_notify_address

#ifdef __cpp_lib_atomic_wait

// Each returns false outside a model.
extern "C" bool fencepost_expect_wait(const void* old, decltype(sizeof 0) size) noexcept;
extern "C" bool fencepost_wait_for_change(const void* address, decltype(sizeof 0) size) noexcept;
extern "C" bool fencepost_notify(const void* address, decltype(sizeof 0) size, bool all) noexcept;

namespace std {

template <class T, class Load>
void __atomic_wait_address_v(const T* address, T old, Load load) noexcept {
  if (fencepost_expect_wait(&old, sizeof(T))) {
    load();
  } else {
    __library_wait_address_v(address, old, load);
  }
}

template <class T, class Predicate>
void __atomic_wait_address(const T* address, Predicate done) noexcept {
  while (!done()) {
    if (!fencepost_wait_for_change(address, sizeof(T)))
      return __library_wait_address(address, done);
  }
}

template <class T>
void __atomic_notify_address(const T* address, bool all) noexcept {
  if (!fencepost_notify(address, sizeof(T), all)) __library_notify_address(address, all);
}

}  // namespace std

#endif
