// A run of atomic 64-bit words. Include <fencepost/sync.hpp> instead.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

// Words start at zero. In a quiescent phase a range can be lent out as a plain span, which lets a
// scan use vector instructions; the checker counts that as a plain access to each of its words.
class atomic_words {
 public:
  explicit atomic_words(std::size_t size)
      : words_(std::make_unique<atomic<std::uint64_t>[]>(size)), size_(size) {}

  std::size_t size() const noexcept { return size_; }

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
  atomic<std::uint64_t>* range(std::size_t first,
                               [[maybe_unused]] std::size_t count) const noexcept {
    assert(first <= size_ && count <= size_ - first);
    return words_.get() + first;
  }

  std::unique_ptr<atomic<std::uint64_t>[]> words_;
  std::size_t size_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
