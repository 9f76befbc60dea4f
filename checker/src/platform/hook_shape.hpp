// What code that calls a hook may take for granted about it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace fencepost::detail::platform {

enum class hook_role : std::uint8_t {
  other,
  idle,  // it does nothing that the model can see, and returns zero or nothing
  // These two stand before and after clang's CAS: see <fencepost/instrumented/weak_cas.h>.
  marks_weak,
  corrects_result,
  waits,  // for a change in what the thread has just read, which it then reads again
  plain_read,
  plain_write,
  atomic,
  atomic_cas,  // its second argument points to what it expects, which a failure overwrites
};

// No hook throws.
struct hook_shape {
  hook_role role = hook_role::other;
  std::uint8_t size = 0;  // of its access, or zero if its second argument gives that
  std::array<std::uint8_t, 6> argument_sizes{};  // of those in registers
};

// The sanitizer's names say what its hooks do.
constexpr hook_shape shape_by_name(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
  if (name == "sched_yield") return {hook_role::idle};
  if (name == "fencepost_wait_for_change") return {hook_role::waits};
  if (name == "fencepost_expect_weak_cas") return {hook_role::marks_weak};
  if (name == "fencepost_cas_wrote") return {hook_role::corrects_result};
  if (!name.starts_with("__tsan_")) return {};
  unsigned number = 0;
  for (const char each : name)
    number = each >= '0' && each <= '9' ? 10 * number + each - '0' : number;
  if (name.starts_with("__tsan_atomic") && number != 0) {
    return {has("_strong") || has("_weak") ? hook_role::atomic_cas : hook_role::atomic,
            static_cast<std::uint8_t>(number / 8)};
  }
  if (number == 0 && !name.ends_with("_range")) return {};
  if (!has("_read") && !has("_write")) return {};
  return {has("_read") ? hook_role::plain_read : hook_role::plain_write,
          static_cast<std::uint8_t>(number)};
}

// Null unless a hook begins at this address.
const hook_shape* hook_at(std::uintptr_t address);

}  // namespace fencepost::detail::platform
