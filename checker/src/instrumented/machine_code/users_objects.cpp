#include "instrumented/machine_code/users_objects.hpp"

#include <algorithm>
#include <utility>

#include "platform/runtime_libraries.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail::instrumented {
namespace {

using segment_list = std::vector<platform::address_range>;

constinit const segment_list* users_constants = nullptr;

bool is_users_object(const platform::loaded_object& object) {
  return platform::kind_of(object) == platform::library_kind::users;
}

[[gnu::noinline]] const segment_list* find_segments(bool trusted,
                                                    segment_list platform::loaded_object::*kind) {
  const ordinary_heap scope;
  auto* found = new segment_list();
  for (const platform::loaded_object& object : platform::loaded_objects()) {
    if (is_users_object(object) == trusted) continue;
    found->insert(found->end(), (object.*kind).begin(), (object.*kind).end());
  }
  std::ranges::sort(*found, {}, &platform::address_range::start);
  return found;
}

// The program usually lies below every library, so the search for one of its globals ends at once.
bool holds_address(const segment_list& segments, std::uintptr_t address) {
  for (const platform::address_range& each : segments) {
    if (address < each.start) return false;
    if (each.holds(address)) return true;
  }
  return false;
}

}  // namespace

std::vector<platform::loaded_object> users_objects(std::span<const platform::loaded_object> all) {
  std::vector<platform::loaded_object> users;
  for (const platform::loaded_object& object : all) {
    if (is_users_object(object)) users.push_back(object);
  }
  return users;
}

bool in_runtime_library(const void* address) {
  static constinit const segment_list* data = nullptr;
  if (data == nullptr) data = find_segments(true, &platform::loaded_object::writable);
  return holds_address(*data, reinterpret_cast<std::uintptr_t>(address));
}

bool is_constant(std::uintptr_t address) {
  if (users_constants == nullptr) {
    users_constants = find_segments(false, &platform::loaded_object::constant);
  }
  return holds_address(*users_constants, address);
}

void forget_constants() { delete std::exchange(users_constants, nullptr); }

}  // namespace fencepost::detail::instrumented
