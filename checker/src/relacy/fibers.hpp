// The threads of one execution, as fibers on the model's guarded stacks.
#pragma once

#include <array>
#include <cstddef>

#include "platform/fiber.hpp"
#include "support/thread_set.hpp"

namespace fencepost::detail::relacy {

class fiber_set {
 public:
  // The caller of the search, which runs on the program's own stack.
  static constexpr int outside = thread_numbers;

  using entry_point = void (*)(int thread);

  // Maps the stacks of the first `count` threads. Each will start in `entry`, which must not
  // return.
  void prepare(int count, std::size_t stack_size, entry_point entry);
  // From outside: drops every fiber without unwinding it, so that each starts afresh.
  void reset() { started_ = thread_bit(outside); }
  void switch_to(int thread);
  int current() const { return current_; }

 private:
  std::array<platform::fiber, thread_numbers + 1> fibers_;
  entry_point entry_ = nullptr;
  thread_set started_ = thread_bit(outside);
  int current_ = outside;
};

}  // namespace fencepost::detail::relacy
