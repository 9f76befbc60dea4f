// A run of atomic 64-bit words. Include <fencepost/sync.hpp> instead.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <fencepost/failure.hpp>
#include <fencepost/sync.hpp>

namespace fencepost {

// Storage of the caller's, such as a fresh mapping, that is aligned to 8 bytes and reads as zero.
// It must outlive whatever lies over it, and serve nothing else meanwhile. A page need not be
// committed until a call uses a word in it.
struct zeroed_memory {
  void* address;
  std::size_t bytes;
};

}  // namespace fencepost

namespace fencepost::inline FENCEPOST_BUILD {

// Words start at zero. In a quiescent phase a range can be lent out as a plain span, which lets a
// scan use vector instructions; the checker counts that as a plain access to each of its words.
class atomic_words {
 public:
  // Owns its words. They come from calloc, which leaves the pages of a large block untouched.
  // Throws std::bad_alloc.
  explicit atomic_words(std::size_t size) : atomic_words(allocate(size), {size, true}) {}

  // Lies over the caller's memory, and neither touches it nor frees it. Throws
  // std::invalid_argument if that is null, misaligned or smaller than bytes_for(size).
  atomic_words(std::size_t size, zeroed_memory memory)
      : atomic_words(validated(memory, size), {size, false}) {}

  static constexpr std::size_t bytes_for(std::size_t size) noexcept { return size * sizeof(word); }

  std::size_t size() const noexcept { return words_.get_deleter().size; }

  // Where the words lie, for a debugger or another process.
  const void* address() const noexcept { return words_.get(); }

  atomic<std::uint64_t>& operator[](std::size_t index) noexcept { return *range(index, 1); }
  const atomic<std::uint64_t>& operator[](std::size_t index) const noexcept {
    return *range(index, 1);
  }

  // Returns reader(std::span<const std::uint64_t>). Nobody may write the range meanwhile.
  template <class Reader>
  auto read_plain(std::size_t first, std::size_t count, Reader&& reader,
                  seam::place where = {}) const {
    return seam::read_words(range(first, count), count, reader, where);
  }

  // Calls writer(std::span<std::uint64_t>). Nobody may read or write the range meanwhile.
  template <class Writer>
  void write_plain(std::size_t first, std::size_t count, Writer&& writer, seam::place where = {}) {
    seam::write_words(range(first, count), count, writer, where);
  }

 private:
  using word = atomic<std::uint64_t>;
  static_assert(sizeof(word) == sizeof(std::uint64_t));

  struct disposer {
    void operator()(word* first) const noexcept {
      std::destroy_n(first, size);
      if (owns) std::free(first);
    }

    std::size_t size;
    bool owns;
  };

  atomic_words(void* storage, disposer disposal) : words_(static_cast<word*>(storage), disposal) {
    // A production atomic is only its bytes. The checker's must also be told that its life begins,
    // and keeps the value that it finds, so that a model shows memory that was not zero.
    if constexpr (!std::is_trivially_destructible_v<word>) {
      for (std::size_t i = 0; i < size(); ++i) {
        const std::uint64_t found = disposal.owns ? 0 : static_cast<std::uint64_t*>(storage)[i];
        std::construct_at(words_.get() + i, found);
      }
    }
  }

  static void* allocate(std::size_t size) {
    void* storage = std::calloc(std::max<std::size_t>(size, 1), sizeof(word));
    if (storage == nullptr) detail::fail_for_memory();
    return storage;
  }

  static void* validated(zeroed_memory memory, std::size_t size) {
    if (memory.address == nullptr) {
      detail::fail<std::invalid_argument>("zeroed memory: the address is null");
    }
    if (reinterpret_cast<std::uintptr_t>(memory.address) % sizeof(word) != 0) {
      detail::fail<std::invalid_argument>("zeroed memory: the address is not a multiple of 8");
    }
    if (memory.bytes / sizeof(word) < size) {
      detail::fail<std::invalid_argument>("zeroed memory: " + std::to_string(memory.bytes) +
                                          " bytes cannot hold " + std::to_string(size) +
                                          " words of 8 bytes");
    }
    return memory.address;
  }

  atomic<std::uint64_t>* range(std::size_t first,
                               [[maybe_unused]] std::size_t count) const noexcept {
    assert(first <= size() && count <= size() - first);
    return words_.get() + first;
  }

  std::unique_ptr<word, disposer> words_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
