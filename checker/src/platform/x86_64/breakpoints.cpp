#include "platform/breakpoints.hpp"

#include <ucontext.h>

namespace fencepost::detail::platform {
namespace {

constexpr std::uint8_t int3 = 0xcc;

volatile std::uint8_t& code_byte(std::uintptr_t address) {
  return *reinterpret_cast<volatile std::uint8_t*>(address);
}

greg_t* registers_in(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext.gregs; }

}  // namespace

breakpoint::breakpoint(std::uintptr_t address) : address_(address), covered_(code_byte(address)) {}

void breakpoint::set() const { code_byte(address_) = int3; }

void breakpoint::lift() const { code_byte(address_) = covered_; }

std::uintptr_t trap_context::breakpoint_address() const {
  return registers_in(context_)[REG_RIP] - sizeof int3;
}

void trap_context::resume_at(std::uintptr_t address) {
  registers_in(context_)[REG_RIP] = static_cast<greg_t>(address);
}

}  // namespace fencepost::detail::platform
