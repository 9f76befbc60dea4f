// Gives each fiber thread-local storage of its own, and a second stack.
//
// A fiber borrows the thread pointer of a real thread that is parked for good. Those threads'
// stacks, where their storage lies, are at fixed addresses, since programs hash the address of a
// thread_local to tell threads apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "platform/address_range.hpp"
#include "platform/loaded_objects.hpp"

namespace fencepost::detail::instrumented {

struct thread_storage {
  // Call it with this storage's thread pointer in place. It leaves the libraries' own alone.
  void reset() const;
  platform::address_range second_stack() const;

  std::uintptr_t thread_pointer = 0;
  std::byte* second_stack_top = nullptr;
  std::vector<platform::thread_local_block> blocks;
};

// Made on first use. Throws std::system_error.
const thread_storage& storage_of(int thread);

}  // namespace fencepost::detail::instrumented
