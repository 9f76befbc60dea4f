// Puts back what an execution wrote to memory that outlives it: globals, and older heap blocks.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "instrumented/machine_code/users_objects.hpp"
#include "instrumented/memory/copy_small.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail::instrumented {

class undo_log {
 public:
  void before_write(const void* address, std::size_t size) {
    if (model_memory::contains(address)) return;
    saved& recent = recent_[reinterpret_cast<std::uintptr_t>(address) / 4 % recent_.size()];
    if (recent.address == address && recent.size >= size && recent.execution == execution_) return;
    save(address, size);
    recent = {address, size, execution_};
  }

  void undo() {
    const ordinary_heap scope;
    for (; !writes_.empty(); writes_.pop_back()) {
      const saved_word& last = writes_.back();
      std::uint64_t now = 0;
      copy_small(&now, last.address, last.size);
      // A write through a guessed pointer may have faulted, as this one then would.
      if (now != last.old) copy_small(last.address, &last.old, last.size);
    }
    ++execution_;
  }

 private:
  [[gnu::noinline]] void save(const void* address, std::size_t size) {
    // Most of what a library writes there is unseen, and undoing a part would corrupt it.
    if (in_runtime_library(address)) return;
    const ordinary_heap scope;
    auto* const bytes = static_cast<std::byte*>(const_cast<void*>(address));
    for (std::size_t done = 0; done < size; done += 8) {
      saved_word word{bytes + done, std::min<std::size_t>(size - done, 8), 0};
      copy_small(&word.old, word.address, word.size);
      writes_.push_back(word);
    }
  }

  struct saved_word {
    void* address;
    std::size_t size;
    std::uint64_t old;
  };

  struct saved {
    const void* address;
    std::size_t size;
    std::uint64_t execution;
  };

  std::vector<saved_word> writes_;
  std::array<saved, 4096> recent_{};
  std::uint64_t execution_ = 1;
};

}  // namespace fencepost::detail::instrumented
