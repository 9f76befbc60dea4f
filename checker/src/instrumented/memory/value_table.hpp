// The engine's values have 8 bytes. A value of up to that size is its bytes, zero-extended, and a
// wider one is its number in this table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "instrumented/memory/copy_small.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail::instrumented {

class value_table {
 public:
  std::uint64_t value_of(const void* bytes, std::size_t size) {
    if (size > 8) return number_of(bytes, size);
    std::uint64_t value = 0;
    copy_small(&value, bytes, size);
    return value;
  }

  void copy_out(std::uint64_t value, void* bytes, std::size_t size) const {
    copy_small(bytes, size <= 8 ? static_cast<const void*>(&value) : by_number_[value]->data(),
               size);
  }

 private:
  [[gnu::noinline]] std::uint64_t number_of(const void* bytes, std::size_t size) {
    const ordinary_heap scope;
    const auto [entry, added] =
        numbers_.try_emplace(std::string(static_cast<const char*>(bytes), size), numbers_.size());
    if (added) by_number_.push_back(&entry->first);
    return entry->second;
  }

  std::map<std::string, std::uint64_t> numbers_;
  std::vector<const std::string*> by_number_;
};

}  // namespace fencepost::detail::instrumented
