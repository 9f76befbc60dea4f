#include "platform/breakpoints.hpp"

#include <ucontext.h>

namespace fencepost::detail::platform {
namespace {

constexpr std::uint8_t int3 = 0xcc;
constexpr greg_t trap_flag = 0x100;

volatile std::uint8_t& code_byte(std::uintptr_t address) {
  return *reinterpret_cast<volatile std::uint8_t*>(address);
}

greg_t* registers_in(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext.gregs; }

}  // namespace

breakpoint::breakpoint(std::uintptr_t address) : address_(address), covered_(code_byte(address)) {}

void breakpoint::set() const { code_byte(address_) = int3; }

void breakpoint::lift() const { code_byte(address_) = static_cast<std::uint8_t>(covered_); }

std::uintptr_t trap_context::breakpoint_address() const {
  return registers_in(context_)[REG_RIP] - sizeof int3;
}

std::uintptr_t trap_context::address_of(const memory_operand& operand) const {
  const greg_t* const registers = registers_in(context_);
  std::uintptr_t address = operand.displacement;
  if (operand.base != memory_operand::no_register) address += registers[operand.base];
  if (operand.index != memory_operand::no_register) {
    address += registers[operand.index] * operand.scale;
  }
  return address;
}

bool trap_context::wide_cas_writes_what_it_expects() const {
  const greg_t* const registers = registers_in(context_);
  return registers[REG_RAX] == registers[REG_RBX] && registers[REG_RDX] == registers[REG_RCX];
}

long trap_context::system_call_number() const { return registers_in(context_)[REG_RAX]; }

void trap_context::resume_at(std::uintptr_t address) {
  registers_in(context_)[REG_RIP] = static_cast<greg_t>(address);
}

void trap_context::set_single_step(bool on) {
  greg_t& flags = registers_in(context_)[REG_EFL];
  flags = on ? flags | trap_flag : flags & ~trap_flag;
}

}  // namespace fencepost::detail::platform
