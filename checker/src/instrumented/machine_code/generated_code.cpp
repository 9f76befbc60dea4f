#include "instrumented/machine_code/generated_code.hpp"

#include <algorithm>

#include "instrumented/front_end.hpp"
#include "platform/code_copier.hpp"
#include "platform/loaded_objects.hpp"
#include "platform/pages.hpp"
#include "platform/runtime_libraries.hpp"
#include "platform/signals.hpp"

namespace fencepost::detail::instrumented {
namespace {

constinit const generated_code_guard* installed_guard = nullptr;

}  // namespace

generated_code_guard::generated_code_guard() {
  const std::uintptr_t offsets = platform::page_size() - 1;
  for (const platform::loaded_object& object : platform::loaded_objects()) {
    for (const platform::address_range code : object.code) {
      const std::uintptr_t start = code.start & ~offsets;
      loaded_code_.push_back({start, ((code.start + code.size + offsets) & ~offsets) - start});
    }
  }
  guarded_ = find_unscanned();
  if (guarded_.empty()) return;
  installed_guard = this;
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  // The handler may leave by a jump, which would leave its signal blocked.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigaction(SIGSEGV, &action, &replaced_);
  // If this fails, judge() finds the memory still executable.
  for (const platform::executable_mapping& each : guarded_) each.set_executable(false);
}

generated_code_guard::~generated_code_guard() {
  if (guarded_.empty()) return;
  for (const platform::executable_mapping& each : guarded_) each.set_executable(true);
  sigaction(SIGSEGV, &replaced_, nullptr);
}

void generated_code_guard::judge(result& found) const {
  if (found.verdict == verdict::failed || found.verdict == verdict::incomplete) return;
  if (find_unscanned().empty()) return;
  found.verdict = verdict::incomplete;
  found.message =
      "code was loaded or made executable during the search, so the checker could not watch it. "
      "Load it before the search begins";
}

std::vector<platform::executable_mapping> generated_code_guard::find_unscanned() const {
  // Valgrind's own memory is executable, and grows as the program runs.
  if (platform::runs_under_valgrind()) return {};
  std::vector<platform::address_range> known = platform::memory_of_copies();
  known.insert(known.end(), loaded_code_.begin(), loaded_code_.end());
  std::ranges::sort(known, {}, &platform::address_range::start);
  std::vector<platform::executable_mapping> unscanned;
  for (const platform::executable_mapping& mapping : platform::executable_mappings()) {
    std::uintptr_t done = mapping.range.start;
    const std::uintptr_t end = done + mapping.range.size;
    const auto add_up_to = [&](std::uintptr_t next) {
      if (next > done) unscanned.emplace_back(mapping).range = {done, next - done};
    };
    for (const platform::address_range code : known) {
      add_up_to(std::min(code.start, end));
      done = std::max(done, code.start + code.size);
    }
    add_up_to(end);
  }
  return unscanned;
}

void generated_code_guard::on_fault(int number, siginfo_t* info, void* context) {
  const generated_code_guard& guard = *installed_guard;
  for (const platform::executable_mapping& each : guard.guarded_) {
    if (!each.range.holds(platform::interrupted_at(context))) continue;
    if (model_memory::entered != nullptr) {
      this_run().give_up(
          "the model ran code that was generated at run time, which the checker cannot see");
    }
    if (info->si_code == SEGV_ACCERR &&
        reinterpret_cast<std::uintptr_t>(info->si_addr) == platform::interrupted_at(context) &&
        each.set_executable(true)) {
      return;
    }
  }
  if ((guard.replaced_.sa_flags & SA_SIGINFO) != 0) {
    return guard.replaced_.sa_sigaction(number, info, context);
  }
  // The instruction faults again, and then meets the earlier handler.
  sigaction(number, &guard.replaced_, nullptr);
}

}  // namespace fencepost::detail::instrumented
