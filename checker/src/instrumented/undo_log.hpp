// Puts back what an execution wrote to memory that outlives it: globals, and older heap blocks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "instrumented/loaded_objects.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail::instrumented {

class undo_log {
 public:
  void before_write(const void* address, std::size_t size) {
    if (model_memory::contains(address)) return;
    saved& recent = recent_[reinterpret_cast<std::uintptr_t>(address) / 4 % recent_.size()];
    if (recent.address == address && recent.size >= size && recent.execution == execution_) return;
    recent = {address, size, execution_};
    // Most of what a library writes there is unseen, and undoing a part would corrupt it.
    if (in_runtime_library(address)) return;
    const ordinary_heap scope;
    const auto* bytes = static_cast<const std::byte*>(address);
    bytes_.insert(bytes_.end(), bytes, bytes + size);
    writes_.push_back(recent);
  }

  void undo() {
    const ordinary_heap scope;
    std::size_t end = bytes_.size();
    for (; !writes_.empty(); writes_.pop_back()) {
      end -= writes_.back().size;
      std::memcpy(const_cast<void*>(writes_.back().address), &bytes_[end], writes_.back().size);
    }
    bytes_.clear();
    ++execution_;
  }

 private:
  struct saved {
    const void* address;
    std::size_t size;
    std::uint64_t execution;
  };

  std::vector<saved> writes_;
  std::vector<std::byte> bytes_;
  std::array<saved, 4096> recent_{};
  std::uint64_t execution_ = 1;
};

}  // namespace fencepost::detail::instrumented
