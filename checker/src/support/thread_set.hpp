// Threads by number, and sets of them. Thread 0 is the model's own.
#pragma once

#include <cstdint>

#include <fencepost/checked/runtime.hpp>

namespace fencepost::detail {

// A number is used again once its thread has been joined.
inline constexpr int thread_numbers = max_threads + 1;

// Bit i stands for thread i.
using thread_set = std::uint64_t;

constexpr thread_set thread_bit(int thread) { return thread_set{1} << thread; }

// For `for (const int thread : each_thread(set))`, lowest first.
class each_thread {
 public:
  explicit each_thread(thread_set threads) : rest_(threads) {}

  each_thread begin() const { return *this; }
  static each_thread end() { return each_thread(0); }
  bool operator==(const each_thread&) const = default;
  // The mask tells the compiler that it is not negative, which makes it cheaper as an index.
  int operator*() const { return __builtin_ctzll(rest_) & 63; }
  void operator++() { rest_ &= rest_ - 1; }

 private:
  thread_set rest_;
};

}  // namespace fencepost::detail
