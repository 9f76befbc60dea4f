// Containers that report a lack of memory, which the standard ones cannot do without exceptions.
// They are for one thread at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace fencepost::fallible {

// Once an addition has failed, later ones do nothing. So a caller may ask failed() at the end.
template <class T>
class vector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  vector() = default;
  vector(const vector& other) noexcept { append(other); }
  vector(vector&& other) noexcept { swap(other); }
  vector& operator=(vector other) noexcept {
    swap(other);
    return *this;
  }

  bool failed() const noexcept { return failed_; }
  std::size_t size() const noexcept { return size_; }
  T* begin() noexcept { return items_.get(); }
  T* end() noexcept { return begin() + size_; }
  const T* begin() const noexcept { return items_.get(); }
  const T* end() const noexcept { return begin() + size_; }
  T& operator[](std::size_t index) noexcept { return items_[index]; }
  const T& operator[](std::size_t index) const noexcept { return items_[index]; }

  // Makes room to add `more` items without failing. If it returns false, nothing has changed.
  [[nodiscard]] bool try_reserve(std::size_t more) noexcept {
    if (more <= capacity_ - size_) return true;
    constexpr std::size_t most = std::numeric_limits<std::ptrdiff_t>::max() / sizeof(T) / 2;
    if (more > most - size_) return false;
    const std::size_t capacity = std::max(size_ + more, std::min(2 * capacity_, most));
    std::unique_ptr<T[]> larger(new (std::nothrow) T[capacity]);
    if (!larger) return false;
    std::copy(begin(), end(), larger.get());
    items_ = std::move(larger);
    capacity_ = capacity;
    return true;
  }

  void write(std::span<const T> more) noexcept {
    if (grow(more.size())) std::copy(more.begin(), more.end(), end() - more.size());
  }

  // Takes on the other's failure too.
  void append(const vector& other) noexcept {
    if (other.failed_) fail();
    write(other);
  }

  void push_back(const T& item) noexcept { write({&item, 1}); }

  void add_zeros(std::size_t count) noexcept {
    if (grow(count)) std::fill(end() - count, end(), T{});
  }

  void fail() noexcept { failed_ = true; }

  // Keeps the memory.
  void clear() noexcept {
    size_ = 0;
    failed_ = false;
  }

 private:
  bool grow(std::size_t count) noexcept {
    failed_ = failed_ || !try_reserve(count);
    if (!failed_) size_ += count;
    return !failed_;
  }

  void swap(vector& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(failed_, other.failed_);
  }

  std::unique_ptr<T[]> items_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  bool failed_ = false;
};

using bytes = vector<std::byte>;

// A copy of some text. A null pointer gives an empty one.
class string : public vector<char> {
 public:
  string() = default;
  string(std::string_view text) noexcept { write(text); }
  string(const std::string& text) noexcept { write(text); }
  string(const char* text) noexcept : string(std::string_view(text != nullptr ? text : "")) {}

  operator std::string_view() const noexcept { return {begin(), size()}; }
};

}  // namespace fencepost::fallible
