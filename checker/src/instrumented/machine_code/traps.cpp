#include "instrumented/machine_code/traps.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <deque>
#include <system_error>
#include <utility>

#include "instrumented/front_end.hpp"
#include "instrumented/machine_code/stops.hpp"
#include "platform/code_copier.hpp"
#include "platform/imports.hpp"
#include "platform/pages.hpp"

namespace fencepost::detail::instrumented {
namespace {

// The code as one scan found it, and the copies made of it. None is ever destroyed, since one of
// the program's real threads may be running in a copy.
class watched_code {
 public:
  watched_code(const scanned_program& scanned, watching level) : scanned_(scanned), level_(level) {}

  const unseen_instruction* find(std::uintptr_t address) const {
    return scanned_.unseen_at(address);
  }

  bool is_for(const scanned_program& scanned, watching level) const {
    return &scanned == &scanned_ && level == level_;
  }

  // The code stays writable.
  void set_breakpoints() const {
    const std::uintptr_t offsets = platform::page_size() - 1;
    std::uintptr_t last_page = 0;
    for (const unseen_instruction& each : scanned_.unseen()) {
      if (each.needs > level_) continue;
      const std::uintptr_t page = each.address & ~offsets;
      if (page != std::exchange(last_page, page) && !platform::set_code_writable(page, true)) {
        throw std::system_error(errno, std::generic_category(),
                                "cannot watch the code that has no hooks");
      }
      each.breakpoint.set();
    }
  }

  void lift_breakpoints() const {
    for (const unseen_instruction& each : scanned_.unseen()) {
      if (each.needs <= level_) each.breakpoint.lift();
    }
  }

  platform::code_copier& stopping_at_unseen() { return stopping_at_unseen_; }
  platform::code_copier& stopping_at_all() { return stopping_at_all_; }

 private:
  platform::code_copier copier(bool stops_at_all) {
    return {scanned_, [this, stops_at_all](const platform::instruction& next) -> const void* {
              const unseen_instruction* unseen = find(next.address);
              if (unseen != nullptr && unseen->needs > level_) unseen = nullptr;
              if (unseen == nullptr && (!stops_at_all || next.operands.empty())) return nullptr;
              return &stops_.emplace_back(stop_point{next, unseen});
            }};
  }

  const scanned_program& scanned_;
  watching level_;
  std::deque<stop_point> stops_;
  platform::code_copier stopping_at_unseen_ = copier(false);
  platform::code_copier stopping_at_all_ = copier(true);
};

struct sigaction earlier_handler;
constinit const scanned_program* last_scan = nullptr;
constinit watching present_level = watching::nothing;
constinit std::atomic<watched_code*> present_code = nullptr;
constinit std::atomic_flag copier_is_busy;

// Making a copy allocates, which may run the program's own operator new, and meet its breakpoints.
struct lifted_breakpoints {
  std::size_t lifted_count = 0;
  std::array<const unseen_instruction*, 256> lifted{};
};
constinit lifted_breakpoints copying;
constinit thread_local bool is_copying = false;

std::uintptr_t copy_by(platform::code_copier& copier, std::uintptr_t address) {
  const bool is_models = model_memory::entered != nullptr;
  const ordinary_heap scope;
  while (copier_is_busy.test_and_set(std::memory_order_acquire)) {
  }
  is_copying = true;
  std::uintptr_t copy = 0;
  std::string trouble;
  try {
    copy = copier.copy_of(address);
  } catch (const std::runtime_error& error) {
    trouble = error.what();
  }
  while (copying.lifted_count != 0) copying.lifted[--copying.lifted_count]->breakpoint.set();
  is_copying = false;
  copier_is_busy.clear(std::memory_order_release);
  if (copy == 0 && is_models) this_execution().give_up(trouble);
  if (copy == 0) std::abort();
  return copy;
}

void on_trap(int number, siginfo_t* info, void* context) {
  platform::trap_context trap(context);
  const std::uintptr_t address = trap.breakpoint_address();
  watched_code* const code = present_code.load(std::memory_order_acquire);
  const unseen_instruction* const unseen = code != nullptr ? code->find(address) : nullptr;
  if (unseen == nullptr) {
    if ((earlier_handler.sa_flags & SA_SIGINFO) != 0)
      return earlier_handler.sa_sigaction(number, info, context);
    sigaction(number, &earlier_handler, nullptr);
    raise(number);
  } else if (is_copying) {
    copying.lifted.at(copying.lifted_count++) = unseen;
    unseen->breakpoint.lift();
    trap.resume_at(address);
  } else {
    trap.resume_at(copy_by(code->stopping_at_unseen(), address));
  }
}

// The handler stays for good: a real thread may have just met a breakpoint that is being lifted.
void handle_traps() {
  struct sigaction action {};
  action.sa_sigaction = on_trap;
  // The handler may leave by a jump, which would leave its signal blocked.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  struct sigaction replaced {};
  sigaction(SIGTRAP, &action, &replaced);
  if (replaced.sa_sigaction != on_trap) earlier_handler = replaced;
}

void watch(watching level) {
  static constinit std::uint64_t scanned_generation = 0;
  const std::uint64_t generation = platform::loader_generation();
  if (level == present_level && generation == scanned_generation) return;
  watched_code* code = present_code.load(std::memory_order_relaxed);
  if (std::exchange(present_level, watching::nothing) != watching::nothing)
    code->lift_breakpoints();
  if (level == watching::nothing) return;
  if (generation != scanned_generation) last_scan = new scanned_program();
  scanned_generation = generation;
  if (code == nullptr || !code->is_for(*last_scan, level))
    code = new watched_code(*last_scan, level);
  present_code.store(code, std::memory_order_release);
  code->set_breakpoints();
  present_level = level;
}

}  // namespace

unseen_code_traps::unseen_code_traps(watching wanted) : outer_(present_level) {
  platform::observe_stops(on_stop);
  handle_traps();
  watch(wanted);
}

// An outer one will lift them, and until then they do no harm.
unseen_code_traps::~unseen_code_traps() {
  if (outer_ == watching::nothing) watch(watching::nothing);
}

void lift_all_breakpoints() { watch(watching::nothing); }

void retake_traps() {
  if (present_level != watching::nothing) handle_traps();
}

const platform::code_map& scanned_code() { return *last_scan; }

void stop_at_accesses_after_hook() {
  const entry_frame& entry = this_thread().entry();
  watched_code& code = *present_code.load(std::memory_order_relaxed);
  entry.return_to(copy_by(code.stopping_at_all(), entry.return_address()));
}

}  // namespace fencepost::detail::instrumented
