// The threads of one execution, as fibers on the model's guarded stacks.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <boost/context/detail/fcontext.hpp>

#include "runtime/model_memory.hpp"

namespace fencepost::detail::relacy {

class fiber_set {
 public:
  // The caller of the search, which runs on the program's own stack.
  static constexpr int outside = max_lanes;

  using entry_point = void (*)(int lane);

  // Maps the stacks of the first `count` lanes. Each will start in `entry`, which must not return.
  void prepare(int count, std::size_t stack_size, entry_point entry);
  // From outside: drops every fiber without unwinding it, so that each starts afresh.
  void reset() { contexts_.fill(nullptr); }
  void switch_to(int lane);
  int current() const { return current_; }

 private:
  static void start(boost::context::detail::transfer_t from);

  std::array<std::span<std::byte>, max_lanes> stacks_{};
  std::array<boost::context::detail::fcontext_t, max_lanes + 1> contexts_{};
  entry_point entry_ = nullptr;
  void* exceptions_ = nullptr;
  int current_ = outside;
  int previous_ = outside;
};

}  // namespace fencepost::detail::relacy
