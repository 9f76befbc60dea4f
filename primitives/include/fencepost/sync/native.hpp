// The production side of the seam. Include <fencepost/sync.hpp> instead.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <span>
#include <utility>

#include <fencepost/sync/common.hpp>

namespace fencepost::inline native {

// A named site. The name matters only to the checker.
template <detail::site_name Name, std::memory_order Order>
inline constexpr std::memory_order order = Order;

template <class T>
class atomic : public std::atomic<T> {
  static_assert(detail::atomic_value<T>,
                "fencepost::atomic holds trivially copyable types of up to 8 bytes");

 public:
  constexpr atomic() noexcept = default;
  constexpr atomic(T value) noexcept : std::atomic<T>(value) {}
  using std::atomic<T>::operator=;

  // Non-atomic access, for phases in which no other thread writes (or, for a store, reads).
  T load_plain() const noexcept { return *reinterpret_cast<const T*>(this); }
  void store_plain(T value) noexcept { *reinterpret_cast<T*>(this) = value; }
};

using atomic_flag = std::atomic_flag;
using mutex = std::mutex;
using condition_variable = std::condition_variable;
using clock = std::chrono::steady_clock;

// Plain shared data: conflicting accesses must be ordered by happens-before.
template <class T>
class cell {
 public:
  constexpr cell() = default;
  constexpr cell(T value) : value_(std::move(value)) {}

  T get() const { return value_; }
  void set(T value) { value_ = std::move(value); }

 private:
  T value_{};
};

[[gnu::always_inline]] inline void fence(std::memory_order fence_order) noexcept {
  std::atomic_thread_fence(fence_order);
}

// Returns once `done()` is true. The predicate keeps no state, and a failed evaluation writes
// nothing but the value that it read.
template <class Predicate>
void spin_until(Predicate&& done) {
  for (detail::backoff delay; !done();) delay.pause();
}

// What cells and atomic_words tell the checker. Here there is nobody to tell.
namespace seam {

struct place {};

template <class T>
void constructed(const T* /*first*/, std::size_t /*count*/, place /*where*/) noexcept {}
template <class T>
void destroying(const T* /*first*/, std::size_t /*count*/) noexcept {}
template <class T>
void reading(const T* /*first*/, std::size_t /*count*/, place /*where*/) noexcept {}
template <class T>
void writing(T* /*first*/, const T* /*values*/, std::size_t /*count*/, place /*where*/) noexcept {}

template <class Reader>
decltype(auto) read_words(const atomic<std::uint64_t>* first, std::size_t count, Reader&& reader,
                          place /*where*/) {
  return reader(std::span(reinterpret_cast<const std::uint64_t*>(first), count));
}

template <class Writer>
void write_words(atomic<std::uint64_t>* first, std::size_t count, Writer&& writer,
                 place /*where*/) {
  writer(std::span(reinterpret_cast<std::uint64_t*>(first), count));
}

}  // namespace seam
}  // namespace fencepost::inline native
