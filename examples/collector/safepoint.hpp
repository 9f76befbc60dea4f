// Stops the mutators, so that the collector can flip the colours.
//
// A mutator touches the heap only between enter() and leave(), and holds no pointer across either.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace collector {

class safepoint {
 public:
  void enter() {
    std::unique_lock lock(mutex_);
    resumed_.wait(lock, [&] { return !is_requested(); });
    ++running_;
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    if (--running_ == 0) stopped_.notify_one();
  }

  // Only a hint outside the mutex, which does all the ordering.
  bool is_requested() const { return requested_.load(std::memory_order_relaxed); }

  // For one thread: runs `operation` while every mutator is stopped.
  template <class Operation>
  void pause(Operation&& operation) noexcept {
    std::unique_lock lock(mutex_);
    requested_.store(true, std::memory_order_relaxed);
    stopped_.wait(lock, [&] { return running_ == 0; });
    operation();
    requested_.store(false, std::memory_order_relaxed);
    resumed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable stopped_;
  std::condition_variable resumed_;
  std::atomic<bool> requested_{false};
  int running_ = 0;
};

}  // namespace collector
