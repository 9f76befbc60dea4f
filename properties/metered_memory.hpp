// A memory resource that counts its blocks and can be made to run out.
#pragma once

#include <cstddef>
#include <limits>
#include <memory_resource>
#include <new>

namespace fencepost::properties {

class metered_memory : public std::pmr::memory_resource {
 public:
  std::size_t live_blocks() const { return live_blocks_; }
  std::size_t live_bytes() const { return live_bytes_; }

  // Allocation fails while this many blocks are live.
  void limit_to(std::size_t blocks) { limit_ = blocks; }
  void lift_limit() { limit_ = unlimited; }

 private:
  static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (live_blocks_ >= limit_) throw std::bad_alloc();
    void* block = std::pmr::new_delete_resource()->allocate(bytes, alignment);
    ++live_blocks_;
    live_bytes_ += bytes;
    return block;
  }

  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    --live_blocks_;
    live_bytes_ -= bytes;
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::size_t live_blocks_ = 0;
  std::size_t live_bytes_ = 0;
  std::size_t limit_ = unlimited;
};

}  // namespace fencepost::properties
