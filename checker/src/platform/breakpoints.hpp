// Breakpoints in this process's own code, and single steps past them. Both raise SIGTRAP.
#pragma once

#include <csignal>
#include <cstdint>

#include "platform/instructions.hpp"

namespace fencepost::detail::platform {

// A place for a breakpoint, and the code that one would cover there.
class breakpoint {
 public:
  explicit breakpoint(std::uintptr_t address);

  // The page must be writable: see set_code_writable.
  void set() const;
  void lift() const;

 private:
  std::uintptr_t address_;
  std::uint32_t covered_;
};

// The thread that a SIGTRAP interrupted. Changes take effect when the handler returns.
class trap_context {
 public:
  trap_context(const siginfo_t* info, void* context) : info_(info), context_(context) {}

  bool ends_single_step() const { return info_->si_code == TRAP_TRACE; }
  // Where the breakpoint lies, if one was the cause.
  std::uintptr_t breakpoint_address() const;

  // These three speak of the instruction under the breakpoint.
  std::uintptr_t address_of(const memory_operand& operand) const;
  bool wide_cas_writes_what_it_expects() const;
  long system_call_number() const;

  void resume_at(std::uintptr_t address);
  void set_single_step(bool on);

 private:
  const siginfo_t* info_;
  void* context_;
};

}  // namespace fencepost::detail::platform
