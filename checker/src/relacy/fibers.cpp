#include "relacy/fibers.hpp"

#include <cxxabi.h>

#include <utility>

namespace fencepost::detail::relacy {
namespace {

// __cxa_eh_globals of the Itanium C++ ABI. Each fiber needs its own, because one may be switched
// out, or dropped, inside a catch block.
struct exception_state {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

}  // namespace

void fiber_set::prepare(int count, std::size_t stack_size, entry_point entry) {
  for (int lane = 0; lane < count; ++lane) stacks_[lane] = model_memory::stack_of(lane, stack_size);
  entry_ = entry;
  exceptions_ = abi::__cxa_get_globals();
}

void fiber_set::switch_to(int lane) {
  if (lane == current_) return;
  if (contexts_[lane] == nullptr) {
    const std::span<std::byte> stack = stacks_[lane];
    contexts_[lane] =
        boost::context::detail::make_fcontext(stack.data() + stack.size(), stack.size(), start);
  }
  auto& exceptions = *static_cast<exception_state*>(exceptions_);
  const exception_state own = std::exchange(exceptions, {});
  previous_ = std::exchange(current_, lane);
  const auto from = boost::context::detail::jump_fcontext(contexts_[lane], this);
  contexts_[previous_] = from.fctx;
  exceptions = own;
}

void fiber_set::start(boost::context::detail::transfer_t from) {
  auto& self = *static_cast<fiber_set*>(from.data);
  self.contexts_[self.previous_] = from.fctx;
  self.entry_(self.current_);
}

}  // namespace fencepost::detail::relacy
