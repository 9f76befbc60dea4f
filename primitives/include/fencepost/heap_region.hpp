// The addresses that a mark bitmap covers, divided into numbered granules.
//
// Addresses are integers, so that a region can describe another process's heap. Immutable.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

#include <fencepost/failure.hpp>

namespace fencepost {

namespace detail {

// Out of line, so that a bounds check costs a hot path one comparison.
[[noreturn, gnu::cold, gnu::noinline]] inline void fail_outside(const char* what,
                                                                std::uint64_t value,
                                                                std::uint64_t first,
                                                                std::uint64_t end) {
  detail::fail<std::out_of_range>("mark bitmap: " + std::string(what) + " " +
                                  std::to_string(value) + " is outside [" + std::to_string(first) +
                                  ", " + std::to_string(end) + ")");
}

}  // namespace detail

class heap_region {
 public:
  // Throws std::invalid_argument unless the granule is a power of two that divides `begin` and
  // `bytes`, and the region is not empty and ends within the address space.
  heap_region(std::uintptr_t begin, std::size_t bytes, std::size_t granule_bytes = 8)
      : begin_(begin), shift_(std::countr_zero(granule_bytes)) {
    demand(std::has_single_bit(granule_bytes), "the granule must be a power of two");
    demand(bytes != 0, "the size must not be zero");
    demand(begin % granule_bytes == 0, "the start must be a multiple of the granule");
    demand(bytes % granule_bytes == 0, "the size must be a multiple of the granule");
    demand(bytes <= std::numeric_limits<std::uintptr_t>::max() - begin,
           "the end overflows the address space");
    size_ = bytes >> shift_;
  }

  static heap_region at(const void* begin, std::size_t bytes, std::size_t granule_bytes = 8) {
    return {reinterpret_cast<std::uintptr_t>(begin), bytes, granule_bytes};
  }

  // For a bitmap that is used by index alone.
  static heap_region of_indices(std::size_t count) { return {0, count, 1}; }

  std::uintptr_t begin() const noexcept { return begin_; }
  std::uintptr_t end() const noexcept { return begin_ + (size_ << shift_); }
  std::size_t granule_bytes() const noexcept { return std::size_t{1} << shift_; }
  std::size_t size() const noexcept { return size_; }  // in granules

  bool covers(std::uintptr_t address) const noexcept {
    return (address - begin_) >> shift_ < size_;
  }

  // The granule that holds the address.
  std::optional<std::size_t> index_of(std::uintptr_t address) const noexcept {
    if (!covers(address)) return std::nullopt;
    return (address - begin_) >> shift_;
  }

  // These throw std::out_of_range for what lies outside the region.

  std::size_t index_at(const void* object) const {
    const auto address = reinterpret_cast<std::uintptr_t>(object);
    if (!covers(address)) detail::fail_outside("address", address, begin_, end());
    return (address - begin_) >> shift_;
  }

  std::uintptr_t address_of(std::size_t index) const {
    check_index(index);
    return begin_ + (index << shift_);
  }

  void check_index(std::size_t index) const {
    if (index >= size_) detail::fail_outside("index", index, 0, size_);
  }

  void check_range(std::size_t first, std::size_t last) const {
    if (last > size_) detail::fail_outside("range end", last, 0, size_ + 1);
    if (first > last) detail::fail_outside("range start", first, 0, last + 1);
  }

 private:
  static void demand(bool holds, const char* message) {
    if (!holds) detail::fail<std::invalid_argument>(std::string("heap region: ") + message);
  }

  std::uintptr_t begin_;
  std::size_t size_ = 0;
  int shift_;
};

}  // namespace fencepost
