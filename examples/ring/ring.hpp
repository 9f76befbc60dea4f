// A ring buffer for one producer and one consumer. One of its memory orders is too weak, on
// purpose: README.md finds it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>

template <class T, std::size_t Capacity>
class ring {
 public:
  // For the producer. False if the ring is full.
  bool push(const T& value) {
    const std::size_t tail = tail_.load(std::memory_order_relaxed);
    if (tail - head_.load(std::memory_order_acquire) == Capacity) return false;
    slots_[tail % Capacity] = value;
    tail_.store(tail + 1, std::memory_order_release);
    return true;
  }

  // For the consumer. Nothing if the ring is empty.
  std::optional<T> pop() {
    const std::size_t head = head_.load(std::memory_order_relaxed);
    if (head == tail_.load(std::memory_order_acquire)) return std::nullopt;
    const T value = slots_[head % Capacity];
    head_.store(head + 1, std::memory_order_relaxed);
    return value;
  }

 private:
  std::array<T, Capacity> slots_{};
  std::atomic<std::size_t> head_{0};  // how many have been popped
  std::atomic<std::size_t> tail_{0};  // how many have been pushed
};
