// Breakpoints in this process's own code. They raise SIGTRAP.
#pragma once

#include <cstdint>

namespace fencepost::detail::platform {

// A place for a breakpoint, and the code that one would cover there.
class breakpoint {
 public:
  explicit breakpoint(std::uintptr_t address);

  // The page must be writable: see set_code_writable.
  void set() const;
  void lift() const;
  std::uint8_t covered_byte() const { return covered_; }

 private:
  std::uintptr_t address_;
  std::uint8_t covered_;
};

// The thread that a SIGTRAP interrupted. Changes take effect when the handler returns.
class trap_context {
 public:
  explicit trap_context(void* context) : context_(context) {}

  // Where the breakpoint lies, if one was the cause.
  std::uintptr_t breakpoint_address() const;
  void resume_at(std::uintptr_t address);

 private:
  void* context_;
};

}  // namespace fencepost::detail::platform
