#include "relacy/fibers.hpp"

#include <utility>

#include "runtime/model_memory.hpp"

namespace fencepost::detail::relacy {

void fiber_set::prepare(int count, std::size_t stack_size, entry_point entry) {
  const auto enter = [](void* set) {
    const auto& self = *static_cast<fiber_set*>(set);
    self.entry_(self.current_);
  };
  for (int thread = 0; thread < count; ++thread) {
    fibers_[thread].set_up(model_memory::stack_of(thread, stack_size), enter, this);
  }
  entry_ = entry;
}

void fiber_set::switch_to(int thread) {
  if (thread == current_) return;
  if ((started_ & thread_bit(thread)) == 0) fibers_[thread].start();
  started_ |= thread_bit(thread);
  fibers_[std::exchange(current_, thread)].switch_to(fibers_[thread]);
}

}  // namespace fencepost::detail::relacy
