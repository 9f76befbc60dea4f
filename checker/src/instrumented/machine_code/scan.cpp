#include "instrumented/machine_code/scan.hpp"

#include <stdexcept>
#include <utility>

#include "instrumented/machine_code/announcements.hpp"
#include "instrumented/machine_code/users_objects.hpp"
#include "platform/function_bounds.hpp"
#include "platform/imports.hpp"
#include "platform/runtime_libraries.hpp"

namespace fencepost::detail::instrumented {
namespace {

using instruction_map = std::map<std::uintptr_t, unseen_instruction>;
using hook_map = std::map<std::uintptr_t, access_hook>;

hook_map find_access_hooks() {
  hook_map hooks;
  for (const plain_hook& each : plain_hooks()) {
    hooks[reinterpret_cast<std::uintptr_t>(each.entry)] = each.announces;
  }
  return hooks;
}

class function_scanner {
 public:
  function_scanner(const hook_map& hooks, instruction_map& found) : hooks_(hooks), found_(found) {}

  void operator()(const platform::instruction& next) {
    if (next.kind == platform::instruction_kind::call) {
      note_call(next.call_target);
    } else if (next.kind == platform::instruction_kind::sets_second_argument) {
      announced_.note_size(next.second_argument);
    } else {
      note_accesses(next);
    }
  }

 private:
  void note_call(std::uintptr_t target) {
    read_before_write_ = 0;
    const auto hook = hooks_.find(target);
    if (hook == hooks_.end()) return announced_.other_call();
    announced_.hook_called(hook->second);
    has_hooks_ = true;
  }

  void note_accesses(const platform::instruction& next) {
    const bool atomic = next.kind == platform::instruction_kind::atomic;
    std::vector<platform::memory_operand> unseen;
    for (const platform::memory_operand& used : next.operands) {
      if (used.is_global && is_constant(used.displacement)) continue;
      if (used.is_given_local) {
        // It needs no breakpoint, but what its hook granted must not pass to a later access.
        announced_.covers(used.size, used.writes);
        continue;
      }
      if (atomic || !is_announced(used, next.address)) unseen.push_back(used);
    }
    const bool is_system_call = next.kind == platform::instruction_kind::system_call;
    if (!is_system_call && !next.is_fence && unseen.empty()) return;
    found_.emplace(next.address, unseen_instruction{platform::breakpoint(next.address),
                                                    is_system_call, next.is_fence, next.is_wide_cas,
                                                    has_hooks_ && !atomic, std::move(unseen)});
  }

  // A bit-field is written by reading its word first, and the write's hook stands for both.
  bool is_announced(platform::memory_operand used, std::uintptr_t address) {
    const std::uintptr_t reader = std::exchange(read_before_write_, 0);
    if (!announced_.covers(used.size, used.writes)) {
      if (!used.writes && announced_.expects_write()) read_before_write_ = address;
      return false;
    }
    const auto read = found_.find(reader);
    if (std::exchange(used.writes, false) && read != found_.end() &&
        read->second.operands == std::vector{used}) {
      found_.erase(read);
    }
    return true;
  }

  const hook_map& hooks_;
  instruction_map& found_;
  announcements announced_;
  std::uintptr_t read_before_write_ = 0;
  bool has_hooks_ = false;
};

instruction_map scan_program() {
  const hook_map hooks = find_access_hooks();
  instruction_map found;
  for (const platform::loaded_object& object : users_objects(platform::loaded_objects())) {
    for (const platform::code_stretch code : platform::function_bounds(object)) {
      if (platform::checker_code().holds(code.range.start)) continue;
      function_scanner scanner(hooks, found);
      platform::decode_function(code, std::ref(scanner));
    }
  }
  return found;
}

constinit const instruction_map* last_scan = nullptr;

bool scan_early() {
  try {
    scan_loaded_code();
    return true;
  } catch (const std::runtime_error&) {
    // A search tries again, and has a result in which to report the failure.
    return false;
  }
}

[[maybe_unused]] const bool scanned_at_start = scan_early();

}  // namespace

void scan_loaded_code() {
  static constinit std::uint64_t scanned = 0;
  const std::uint64_t generation = platform::loader_generation();
  if (generation == scanned) return;
  forget_constants();
  delete std::exchange(last_scan, new instruction_map(scan_program()));
  scanned = generation;
}

const instruction_map& unseen_instructions() { return *last_scan; }

}  // namespace fencepost::detail::instrumented
