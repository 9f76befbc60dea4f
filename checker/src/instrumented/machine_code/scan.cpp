#include "instrumented/machine_code/scan.hpp"

#include <sched.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "instrumented/machine_code/announcements.hpp"
#include "instrumented/machine_code/users_objects.hpp"
#include "platform/function_bounds.hpp"
#include "platform/hook_shape.hpp"
#include "platform/instructions.hpp"
#include "platform/linkage_stubs.hpp"
#include "platform/runtime_libraries.hpp"

namespace fencepost::detail::instrumented {
namespace {

using platform::instruction_kind;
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
  function_scanner(const platform::loaded_object& object, const hook_map& hooks,
                   std::vector<unseen_instruction>& found)
      : object_(object), hooks_(hooks), found_(found) {}

  void operator()(const platform::instruction& next) {
    switch (next.kind) {
      case instruction_kind::call:
        return note_call(next.call_target);
      case instruction_kind::sets_second_argument:
        return announced_.note_size(next.second_argument);
      case instruction_kind::takes_frame_address:
        lowest_taken_ = std::min(lowest_taken_, next.frame_offset.value_or(whole_frame));
        return;
      case instruction_kind::ordinary:
        return note_accesses(next);
      default:
        const bool is_clock = next.kind == instruction_kind::reads_clock;
        found_.push_back({next.address, platform::breakpoint(next.address),
                          is_clock ? watching::clocks : watching::shared_memory, 0xff, false});
    }
  }

  // Those that only the sanitizer's pass inserts.
  bool calls_hooks() const { return calls_hooks_; }

  // Compilers keep what they spill below the variables whose addresses they take.
  void finish() {
    if (lowest_taken_ == no_frame) return;
    for (const auto& [unseen, offset] : in_frame_) {
      if (offset >= lowest_taken_ || !has_hooks_) found_.push_back(unseen);
    }
  }

 private:
  static constexpr std::intptr_t whole_frame = std::numeric_limits<std::intptr_t>::min();
  static constexpr std::intptr_t no_frame = std::numeric_limits<std::intptr_t>::max();

  void note_call(std::uintptr_t target) {
    read_before_write_.reset();
    const platform::hook_shape* const shape = platform::hook_at(target);
    using enum platform::hook_role;
    calls_hooks_ = calls_hooks_ || (shape != nullptr && shape->role != other &&
                                    shape->role != marks_weak && shape->role != corrects_result &&
                                    target != reinterpret_cast<std::uintptr_t>(&sched_yield));
    const auto hook =
        hooks_.find(object_.path.empty() ? target : platform::past_linkage_stub(object_, target));
    if (hook == hooks_.end()) return announced_.other_call();
    announced_.hook_called(hook->second);
    has_hooks_ = true;
  }

  void note_accesses(const platform::instruction& next) {
    unseen_instruction unseen{next.address, platform::breakpoint(next.address),
                              watching::own_storage, 0, has_hooks_};
    std::optional<std::intptr_t> frame_offset;
    for (std::size_t i = 0; i < next.operands.size(); ++i) {
      const platform::memory_operand& used = next.operands[i];
      if (used.is_global && is_constant(used.displacement)) continue;
      // A spill must not use up what a hook has granted.
      if ((!used.is_in_frame || used.is_given_local) && is_announced(used)) continue;
      unseen.operands |= 1U << i;
      if (used.is_in_frame) frame_offset = static_cast<std::intptr_t>(used.displacement);
      if (!used.is_in_frame && !used.is_thread_local) unseen.needs = watching::shared_memory;
    }
    if (unseen.operands == 0) return;
    if (frame_offset && unseen.needs == watching::own_storage) {
      in_frame_.emplace_back(unseen, *frame_offset);
    } else {
      found_.push_back(unseen);
    }
  }

  // A bit-field is written by reading its word first, and the write's hook stands for both.
  bool is_announced(const platform::memory_operand& used) {
    const auto read = std::exchange(read_before_write_, std::nullopt);
    if (!announced_.covers(used.size, used.writes)) {
      if (!used.writes && !used.is_in_frame && announced_.expects_write()) {
        read_before_write_.emplace(used, found_.size());
      }
      return false;
    }
    if (used.writes && read && read->first.has_same_place_as(used) &&
        read->second + 1 == found_.size()) {
      found_.pop_back();
    }
    return true;
  }

  const platform::loaded_object& object_;
  const hook_map& hooks_;
  std::vector<unseen_instruction>& found_;
  announcements announced_;
  std::optional<std::pair<platform::memory_operand, std::size_t>> read_before_write_;
  std::vector<std::pair<unseen_instruction, std::intptr_t>> in_frame_;
  std::intptr_t lowest_taken_ = no_frame;
  bool has_hooks_ = false;
  bool calls_hooks_ = false;
};

}  // namespace

scanned_program::scanned_program() {
  forget_constants();
  const hook_map hooks = find_access_hooks();
  for (const platform::loaded_object& object : users_objects(platform::loaded_objects())) {
    for (const platform::code_stretch code : platform::function_bounds(object)) {
      if (platform::checker_code().holds(code.range.start)) continue;
      function_scanner scanner(object, hooks, unseen_);
      platform::decode_function(code, std::ref(scanner));
      scanner.finish();
      if (code.is_one_function && scanner.calls_hooks()) hooked_functions_.push_back(code.range);
    }
  }
  std::ranges::sort(unseen_, {}, &unseen_instruction::address);
  std::ranges::sort(hooked_functions_, {}, &platform::address_range::start);
}

const unseen_instruction* scanned_program::unseen_at(std::uintptr_t address) const {
  const auto found = std::ranges::lower_bound(unseen_, address, {}, &unseen_instruction::address);
  return found != unseen_.end() && found->address == address ? &*found : nullptr;
}

std::optional<platform::address_range> scanned_program::hooked_function_at(
    std::uintptr_t address) const {
  const auto after =
      std::ranges::upper_bound(hooked_functions_, address, {}, &platform::address_range::start);
  return after != hooked_functions_.begin() && after[-1].holds(address) ? std::optional(after[-1])
                                                                        : std::nullopt;
}

std::uint8_t scanned_program::first_byte_at(std::uintptr_t address) const {
  const unseen_instruction* const found = unseen_at(address);
  return found != nullptr ? found->breakpoint.covered_byte()
                          : *reinterpret_cast<const std::uint8_t*>(address);
}

}  // namespace fencepost::detail::instrumented
