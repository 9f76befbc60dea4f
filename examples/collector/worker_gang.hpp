// Threads that run one task together, and sleep between tasks.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

namespace collector {

class worker_gang {
 public:
  using task = std::function<void(std::size_t worker)>;

  explicit worker_gang(std::size_t size) {
    for (std::size_t worker = 0; worker < size; ++worker) {
      threads_.emplace_back([this, worker](const std::stop_token& stop) { serve(stop, worker); });
    }
  }

  // The call happens before each worker's share, and each share before the return.
  void run(const task& work) {
    std::unique_lock lock(mutex_);
    task_ = &work;
    busy_ = threads_.size();
    ++round_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  void serve(const std::stop_token& stop, std::size_t worker) {
    std::unique_lock lock(mutex_);
    for (std::uint64_t done = 0; changed_.wait(lock, stop, [&] { return round_ != done; });
         ++done) {
      lock.unlock();
      (*task_)(worker);
      lock.lock();
      if (--busy_ == 0) changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  const task* task_ = nullptr;
  std::size_t busy_ = 0;
  std::uint64_t round_ = 0;
  std::vector<std::jthread> threads_;  // last, so that they stop first
};

}  // namespace collector
