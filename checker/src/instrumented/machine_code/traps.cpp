#include "instrumented/machine_code/traps.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "instrumented/front_end.hpp"
#include "instrumented/machine_code/scan.hpp"
#include "instrumented/machine_code/users_objects.hpp"
#include "platform/breakpoints.hpp"
#include "platform/pages.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {
namespace {

struct sigaction earlier_handler;
constinit std::atomic<bool> is_watching = false;
constinit thread_local const platform::breakpoint* being_stepped = nullptr;
constinit const platform::breakpoint* lifted_in_model = nullptr;

// A load of 16 bytes is a CAS that would write what it expects. With other values it is a real CAS.
bool is_wide_load(const unseen_instruction& unseen, const platform::trap_context& trap) {
  return unseen.is_wide_cas && trap.wide_cas_writes_what_it_expects();
}

// Unoptimised, clang leaves an atomic load's own instruction behind its hook, with no user.
bool is_dead_load(std::uintptr_t address, std::uintptr_t code) {
  constexpr std::uintptr_t longest_spills = 48;
  const thread_state& me = this_thread();
  return is_compiled_by_clang() &&
         reinterpret_cast<std::uintptr_t>(me.atomics.last_loaded) == address &&
         code - me.entry().return_address() < longest_spills;
}

// Returns false if it need not be watched again: it read only constants, or is a dead load.
bool check_accesses(const unseen_instruction& unseen, std::uintptr_t address,
                    const platform::trap_context& trap) {
  const ordinary_heap scope;
  // Places are return addresses, one past the instruction's first byte at least.
  if (unseen.is_system_call) {
    this_execution().give_up(
        fmt::format("the model made system call {} in assembly at {}, where the checker cannot "
                    "model it. Make it through the C library",
                    trap.system_call_number(), name_code(address + 1)));
  }
  if (unseen.is_fence) {
    this_execution().give_up(
        fmt::format("the fence at {} is assembly, or was not compiled with the flags of "
                    "fencepost::instrumented_main, so the checker cannot see it",
                    name_code(address + 1)));
  }
  bool variable = !unseen.among_hooks;
  for (const platform::memory_operand& operand : unseen.operands) {
    const std::uintptr_t target = trap.address_of(operand);
    if (is_constant(target)) continue;
    if (unseen.operands.size() == 1 && !operand.writes && is_dead_load(target, address)) {
      return false;
    }
    variable = true;
    if (is_wide_load(unseen, trap) && is_dead_load(target, address)) continue;
    this_run().memory().unseen_access(reinterpret_cast<const void*>(target), operand.size,
                                      operand.writes, address + 1);
  }
  return variable;
}

// A breakpoint lifts itself for one step, whose own trap puts it back.
void on_trap(int number, siginfo_t* info, void* context) {
  platform::trap_context trap(info, context);
  if (being_stepped != nullptr) {
    if (lifted_in_model == being_stepped) lifted_in_model = nullptr;
    std::exchange(being_stepped, nullptr)->set();
    trap.set_single_step(false);
    if (trap.ends_single_step()) return;
    // A step over a system call takes in the next instruction, which may be a breakpoint.
    if (model_memory::entered != nullptr) {
      this_run().give_up("code that has no hooks cannot be single-stepped here, as under Valgrind");
    }
  }
  const std::uintptr_t address = trap.breakpoint_address();
  const auto found = unseen_instructions().find(address);
  if (found == unseen_instructions().end()) {
    if ((earlier_handler.sa_flags & SA_SIGINFO) != 0)
      return earlier_handler.sa_sigaction(number, info, context);
    sigaction(number, &earlier_handler, nullptr);
    raise(number);
    return;
  }
  const bool watched = is_watching && (model_memory::entered == nullptr ||
                                       check_accesses(found->second, address, trap));
  found->second.breakpoint.lift();
  trap.resume_at(address);
  if (!watched) return;
  being_stepped = &found->second.breakpoint;
  if (model_memory::entered != nullptr) {
    unseen_code_traps::restore_after_fault();
    lifted_in_model = being_stepped;
    being_stepped->lift();
  }
  trap.set_single_step(true);
}

void make_unseen_code_writable() {
  const std::uintptr_t page_size = platform::page_size();
  std::uintptr_t last_page = 0;
  for (const auto& [address, unseen] : unseen_instructions()) {
    const std::uintptr_t page = address & ~(page_size - 1);
    if (page != std::exchange(last_page, page) && !platform::set_code_writable(page, true)) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot watch the code that has no hooks");
    }
  }
}

}  // namespace

unseen_code_traps::unseen_code_traps() {
  scan_loaded_code();
  make_unseen_code_writable();
  struct sigaction action {};
  action.sa_sigaction = on_trap;
  // The handler may leave by a jump, which would leave its signal blocked.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  struct sigaction replaced {};
  sigaction(SIGTRAP, &action, &replaced);
  if (replaced.sa_sigaction != on_trap) earlier_handler = replaced;
  is_watching = true;
  for (const auto& [address, unseen] : unseen_instructions()) unseen.breakpoint.set();
}

void unseen_code_traps::restore_after_fault() {
  if (lifted_in_model != nullptr) std::exchange(lifted_in_model, nullptr)->set();
}

// The handler stays, and the code stays writable: one of the program's real threads may be in the
// middle of a step, and will set its breakpoint again.
unseen_code_traps::~unseen_code_traps() {
  is_watching = false;
  lifted_in_model = nullptr;
  for (const auto& [address, unseen] : unseen_instructions()) unseen.breakpoint.lift();
}

}  // namespace fencepost::detail::instrumented
