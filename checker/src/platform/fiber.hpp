// A stack, and the registers with which to resume the code that runs on it.
//
// A fiber may be started again, or dropped, at any time. Its stack is never unwound, which is why
// this uses Boost.Context's primitives and not its classes.
#pragma once

#include <cxxabi.h>

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <cstdint>
#include <span>

#include "platform/thread_pointer.hpp"

namespace fencepost::detail::platform {

// Make and use all the fibers that switch to one another on one real thread. One that is never
// started stands for that thread's own stack.
class fiber {
 public:
  // It must end by switching away.
  using entry_point = void (*)(void* argument);

  void set_up(std::span<std::byte> stack, entry_point entry, void* argument) {
    stack_ = stack;
    entry_ = entry;
    argument_ = argument;
  }
  std::span<std::byte> stack() const { return stack_; }
  // While it is switched out. Boost saves the registers on the stack, and the context is their
  // address.
  std::uintptr_t stack_pointer() const { return reinterpret_cast<std::uintptr_t>(context_); }

  // Gives it thread-local storage of its own. The fibers that it switches to then need theirs.
  void use_thread_pointer(std::uintptr_t pointer) { thread_pointer_ = pointer; }

  // The next switch to it begins at its entry point.
  void start() {
    context_ =
        boost::context::detail::make_fcontext(stack_.data() + stack_.size(), stack_.size(), begin);
  }

  // Call these two on the running fiber. The first returns when another switches back to it.
  void switch_to(fiber& next) {
    const exception_state own = *exceptions_;
    arrive(jump_to(next));
    *exceptions_ = own;
  }
  [[noreturn]] void exit_to(fiber& next) {
    jump_to(next);
    __builtin_unreachable();
  }

 private:
  using transfer = boost::context::detail::transfer_t;

  // __cxa_eh_globals of the Itanium C++ ABI. Each fiber needs its own, because one may be switched
  // out, or dropped, inside a catch block.
  struct exception_state {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  transfer jump_to(fiber& next) {
    switched_to_ = &next;
    if (next.thread_pointer_ != 0) set_thread_pointer(next.thread_pointer_);
    return boost::context::detail::jump_fcontext(next.context_, this);
  }

  static fiber& arrive(transfer from) {
    auto& left = *static_cast<fiber*>(from.data);
    left.context_ = from.fctx;
    return *left.switched_to_;
  }

  static void begin(transfer from) {
    const fiber& self = arrive(from);
    *self.exceptions_ = {};
    self.entry_(self.argument_);
  }

  boost::context::detail::fcontext_t context_ = nullptr;
  fiber* switched_to_ = nullptr;
  exception_state* exceptions_ = reinterpret_cast<exception_state*>(abi::__cxa_get_globals());
  std::uintptr_t thread_pointer_ = 0;
  std::span<std::byte> stack_;
  entry_point entry_ = nullptr;
  void* argument_ = nullptr;
};

// Calls `function` on another stack, and returns when it does.
template <class Function>
void call_on_stack(std::span<std::byte> stack, Function function) {
  struct call {
    Function& function;
    fiber caller{};
    fiber callee{};
  } made{function};
  const auto entry = [](void* argument) {
    auto& own = *static_cast<call*>(argument);
    own.function();
    own.callee.exit_to(own.caller);
  };
  made.callee.set_up(stack, entry, &made);
  made.callee.start();
  made.caller.switch_to(made.callee);
}

}  // namespace fencepost::detail::platform
