// Which thread holds which lock.
#pragma once

#include <cstddef>
#include <cstdint>

#include <fencepost/checked/operation.hpp>

namespace fencepost::detail::instrumented {

struct hold {
  const void* lock;
  int thread;
  std::uintptr_t code;  // that took it
  int depth = 1;
  bool is_shared = false;
  std::uint64_t found = 0;  // the state in which it found the lock
};

// The running thread's hold on the lock, or null. It lasts until the thread next makes an
// operation.
hold* own_hold_of(const void* lock);
void add_hold(const void* lock, bool is_shared = false);
void drop_hold(const void* lock);

// Fails if any thread holds a lock in this memory, whose life is ending.
void require_no_holds_within(const void* start, std::size_t size, place where);
// As the model ends. C++ does not let a thread end while it holds a lock, though POSIX does.
void require_no_holds_of_ended_threads();

}  // namespace fencepost::detail::instrumented
