// Puts back what an execution wrote to memory that outlives it: globals, and older heap blocks.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>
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
    if (!pages_.empty()) restore_pages();
    ++execution_;
  }

 private:
  static constexpr std::size_t most_listed_writes = 16384;
  static constexpr std::size_t page_size = 512;

  [[gnu::noinline]] void save(const void* address, std::size_t size) {
    // Most of what a library writes there is unseen, and undoing a part would corrupt it.
    if (in_runtime_library(address)) return;
    const ordinary_heap scope;
    auto* const bytes = static_cast<std::byte*>(const_cast<void*>(address));
    for (std::size_t done = 0; done < size; done += 8) {
      saved_word word{bytes + done, std::min<std::size_t>(size - done, 8), 0};
      copy_small(&word.old, word.address, word.size);
      writes_.push_back(word);
      if (writes_.size() == most_listed_writes) fold_into_pages();
    }
  }

  // A list grows with the number of writes, and pages only with the number of bytes.
  void fold_into_pages() {
    std::uintptr_t number = 0;
    saved_page* page = nullptr;
    for (const saved_word& word : writes_) {
      const auto old = std::bit_cast<std::array<std::byte, 8>>(word.old);
      for (std::size_t i = 0; i < word.size; ++i) {
        const std::uintptr_t at = reinterpret_cast<std::uintptr_t>(word.address) + i;
        if (page == nullptr || at / page_size != number) page = &pages_[number = at / page_size];
        if (page->is_saved[at % page_size]) continue;
        page->is_saved[at % page_size] = true;
        page->old[at % page_size] = old[i];
      }
    }
    writes_.clear();
  }

  [[gnu::noinline]] void restore_pages() {
    for (const auto& [number, page] : std::exchange(pages_, {})) {
      auto* const bytes = reinterpret_cast<std::byte*>(number * page_size);
      for (std::size_t i = 0; i < page_size; ++i) {
        if (page.is_saved[i] && bytes[i] != page.old[i]) bytes[i] = page.old[i];
      }
    }
  }

  struct saved_word {
    void* address;
    std::size_t size;
    std::uint64_t old;
  };

  struct saved_page {
    std::array<std::byte, page_size> old;
    std::bitset<page_size> is_saved;
  };

  struct saved {
    const void* address;
    std::size_t size;
    std::uint64_t execution;
  };

  std::vector<saved_word> writes_;
  std::unordered_map<std::uintptr_t, saved_page> pages_;  // older than all of writes_
  std::array<saved, 4096> recent_{};
  std::uint64_t execution_ = 1;
};

}  // namespace fencepost::detail::instrumented
