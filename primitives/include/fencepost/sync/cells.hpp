// A run of plain shared values, one location each. Include <fencepost/sync.hpp> instead.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>

#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

// Elements start value-initialised. Every range must lie inside the run, which debug builds
// assert. Bulk copies may overlap, and are memmove in production.
template <class T>
class cells {
  static_assert(std::is_trivially_copyable_v<T>, "fencepost::cells copies its elements as bytes");

 public:
  explicit cells(std::size_t size, seam::place where = {})
      : owned_(std::make_unique<T[]>(size)), values_(owned_.get(), size) {
    seam::constructed(values_.data(), size, where);
  }

  // Lives in the caller's storage, such as the tail of a larger block, which must outlive it.
  cells(void* storage, std::size_t size, seam::place where = {})
      : values_(static_cast<T*>(storage), size) {
    std::uninitialized_value_construct(values_.begin(), values_.end());
    seam::constructed(values_.data(), size, where);
  }

  cells(const cells&) = delete;
  cells& operator=(const cells&) = delete;
  ~cells() { seam::destroying(values_.data(), values_.size()); }

  std::size_t size() const noexcept { return values_.size(); }

  T get(std::size_t index, seam::place where = {}) const {
    const T* value = range(index, 1);
    seam::reading(value, 1, where);
    return *value;
  }

  void set(std::size_t index, T value, seam::place where = {}) {
    T* slot = range(index, 1);
    seam::writing(slot, &value, 1, where);
    *slot = value;
  }

  // For a hot loop, which would otherwise load the run's address each time: set_at(data(), ...) is
  // set(...) with no check of the index.
  T* data() noexcept { return values_.data(); }
  static void set_at(T* data, std::size_t index, T value, seam::place where = {}) {
    seam::writing(data + index, &value, 1, where);
    data[index] = value;
  }

  // Copies out to, or in from, memory that is private to the caller.
  void read(std::size_t first, std::span<T> out, seam::place where = {}) const {
    const T* source = range(first, out.size());
    seam::reading(source, out.size(), where);
    if (!out.empty()) std::memmove(out.data(), source, out.size_bytes());
  }

  void write(std::size_t first, std::span<const T> in, seam::place where = {}) {
    T* target = range(first, in.size());
    seam::writing(target, in.data(), in.size(), where);
    if (!in.empty()) std::memmove(target, in.data(), in.size_bytes());
  }

  // Copies `count` elements of `source`, which may be this run, from index `from` to index `to`.
  void copy(std::size_t to, const cells& source, std::size_t from, std::size_t count,
            seam::place where = {}) {
    const T* values = source.range(from, count);
    seam::reading(values, count, where);
    write(to, {values, count}, where);
  }

 private:
  T* range(std::size_t first, [[maybe_unused]] std::size_t count) const noexcept {
    assert(first <= size() && count <= size() - first);
    return values_.data() + first;
  }

  std::unique_ptr<T[]> owned_;
  std::span<T> values_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
