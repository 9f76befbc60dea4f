#include "instrumented/unseen_code.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cerrno>
#include <system_error>

#include "instrumented/code_scan.hpp"
#include "instrumented/loaded_objects.hpp"
#include "instrumented/run.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::uint8_t breakpoint = 0xcc;
constexpr greg_t single_step_flag = 0x100;
constexpr std::uintptr_t page_size = 4096;

struct sigaction earlier_handler;
constinit thread_local std::uintptr_t being_stepped = 0;

void put_byte(std::uintptr_t address, std::uint8_t byte) {
  *reinterpret_cast<volatile std::uint8_t*>(address) = byte;
}

// A load of 16 bytes is a CAS that would write what it expects. With other values it is a real CAS.
bool is_wide_load(const unseen_instruction& unseen, const greg_t* registers) {
  return unseen.is_wide_cas && registers[REG_RAX] == registers[REG_RBX] &&
         registers[REG_RDX] == registers[REG_RCX];
}

// Returns false if it need not be watched again: it read only constants, or is a dead load.
bool check_accesses(const unseen_instruction& unseen, std::uintptr_t address,
                    const greg_t* registers) {
  run& model = this_run();
  const ordinary_heap scope;
  // Places are return addresses, one past the instruction's first byte at least.
  if (unseen.is_fence) {
    model.give_up(
        fmt::format("the fence at {} is assembly, or was not compiled with the flags of "
                    "fencepost::instrumented_main, so the checker cannot see it",
                    name_code(address + 1)));
  }
  bool variable = !unseen.among_hooks;
  for (const memory_operand& operand : unseen.operands) {
    std::uintptr_t target = operand.displacement;
    if (operand.base >= 0) target += registers[operand.base];
    if (operand.index >= 0) target += registers[operand.index] * operand.scale;
    if (is_constant(target)) continue;
    if (unseen.operands.size() == 1 && !operand.writes && model.is_dead_load(target, address)) {
      return false;
    }
    variable = true;
    if (is_wide_load(unseen, registers) && model.is_dead_load(target, address)) continue;
    model.unseen_access(reinterpret_cast<const void*>(target), operand.size, operand.writes,
                        address + 1);
  }
  return variable;
}

// A breakpoint lifts itself for one step, whose own trap puts it back.
void on_trap(int number, siginfo_t* info, void* context) {
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (being_stepped != 0) {
    put_byte(std::exchange(being_stepped, 0), breakpoint);
    registers[REG_EFL] &= ~single_step_flag;
    if (info->si_code == TRAP_TRACE || model_memory::entered == nullptr) return;
    this_run().give_up("code that has no hooks cannot be single-stepped here, as under Valgrind");
  }
  const std::uintptr_t address = registers[REG_RIP] - 1;
  const auto found = unseen_instructions().find(address);
  if (found == unseen_instructions().end()) {
    if ((earlier_handler.sa_flags & SA_SIGINFO) != 0)
      return earlier_handler.sa_sigaction(number, info, context);
    sigaction(number, &earlier_handler, nullptr);
    raise(number);
    return;
  }
  const bool watched =
      model_memory::entered == nullptr || check_accesses(found->second, address, registers);
  put_byte(address, found->second.first_byte);
  registers[REG_RIP] = static_cast<greg_t>(address);
  if (!watched) return;
  being_stepped = address;
  registers[REG_EFL] |= single_step_flag;
}

void protect_code(int protection) {
  std::uintptr_t last_page = 0;
  for (const auto& [address, unseen] : unseen_instructions()) {
    const std::uintptr_t page = address & ~(page_size - 1);
    if (page != std::exchange(last_page, page) &&
        mprotect(reinterpret_cast<void*>(page), page_size, protection) != 0 &&
        (protection & PROT_WRITE) != 0) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot watch the code that has no hooks");
    }
  }
}

}  // namespace

unseen_code_traps::unseen_code_traps() {
  protect_code(PROT_READ | PROT_WRITE | PROT_EXEC);
  struct sigaction action {};
  action.sa_sigaction = on_trap;
  // The handler may leave by a jump, which would leave its signal blocked.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigaction(SIGTRAP, &action, &earlier_handler);
  for (const auto& [address, unseen] : unseen_instructions()) put_byte(address, breakpoint);
}

unseen_code_traps::~unseen_code_traps() {
  for (const auto& [address, unseen] : unseen_instructions()) put_byte(address, unseen.first_byte);
  sigaction(SIGTRAP, &earlier_handler, nullptr);
  protect_code(PROT_READ | PROT_EXEC);
}

}  // namespace fencepost::detail::instrumented
