// A run of atomic bytes that start at zero, and cost nothing until they are used.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include <fencepost/failure.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

// Every index and range must lie inside the run, which debug builds assert.
class atomic_bytes {
 public:
  using byte = atomic<std::uint8_t>;

  // Throws std::bad_alloc. calloc takes a large block from the system, and does not write to it.
  explicit atomic_bytes(std::size_t size) : atomic_bytes(std::calloc(size, 1), size, true) {
    if (bytes_ == nullptr) detail::fail_for_memory();
  }

  // Lies over the caller's memory, which must be zero and outlive it.
  explicit atomic_bytes(std::span<std::byte> zeroed) noexcept
      : atomic_bytes(zeroed.data(), zeroed.size(), false) {}

  static std::optional<atomic_bytes> try_create(std::size_t size) noexcept {
    atomic_bytes made(std::calloc(size, 1), size, true);
    if (made.bytes_ == nullptr) return std::nullopt;
    return made;
  }

  atomic_bytes(atomic_bytes&& other) noexcept
      : bytes_(std::exchange(other.bytes_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        owned_(other.owned_) {}

  atomic_bytes& operator=(atomic_bytes other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(size_, other.size_);
    std::swap(owned_, other.owned_);
    return *this;
  }

  ~atomic_bytes() {
    std::destroy_n(bytes_, size_);
    if (owned_) std::free(bytes_);
  }

  std::size_t size() const noexcept { return size_; }

  byte& operator[](std::size_t index) noexcept {
    assert(index < size_);
    return bytes_[index];
  }
  const byte& operator[](std::size_t index) const noexcept {
    assert(index < size_);
    return bytes_[index];
  }

  // Returns `end` if all are zero. Nobody may write the range meanwhile.
  std::size_t find_nonzero_plain(std::size_t first, std::size_t end) const noexcept {
    assert(first <= end && end <= size_);
    while (end - first >= word_bytes && read_word(bytes_ + first, each_byte) == 0) {
      first += word_bytes;
    }
    while (first < end && bytes_[first].load_plain() == 0) ++first;
    return first;
  }

  // Writes only where it finds something to clear. Nobody may read or write the range meanwhile.
  void zero_plain(std::size_t first, std::size_t end) noexcept {
    assert(first <= end && end <= size_);
    byte* const bytes = bytes_;
    for (; end - first >= word_bytes; first += word_bytes) {
      if (read_word(bytes + first, each_byte) != 0) zero_word(bytes + first, each_byte);
    }
    for (; first < end; ++first) {
      if (bytes[first].load_plain() != 0) bytes[first].store_plain(0);
    }
  }

 private:
  static_assert(sizeof(byte) == 1);
  static constexpr std::size_t word_bytes = 8;
  static constexpr std::make_index_sequence<word_bytes> each_byte{};

  atomic_bytes(void* zeroed, std::size_t size, bool owned) noexcept
      : bytes_(static_cast<byte*>(zeroed)), size_(zeroed != nullptr ? size : 0), owned_(owned) {
    // In production a zero byte is an atomic already. The checker must be told where each begins.
    if constexpr (!std::is_trivially_destructible_v<byte>) {
      std::uninitialized_value_construct_n(bytes_, size_);
    }
  }

  // Compilers make one access of each of these, while the checker sees every byte.
  template <std::size_t... Offset>
  static std::uint64_t read_word(const byte* at, std::index_sequence<Offset...>) noexcept {
    return (... | (std::uint64_t{at[Offset].load_plain()} << 8 * Offset));
  }

  template <std::size_t... Offset>
  static void zero_word(byte* at, std::index_sequence<Offset...>) noexcept {
    (at[Offset].store_plain(0), ...);
  }

  byte* bytes_;
  std::size_t size_;
  bool owned_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
