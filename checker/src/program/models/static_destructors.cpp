#include "program/models/static_destructors.hpp"

#include <link.h>

#include <algorithm>
#include <span>

#include "instrumented/threads/real_exit_handlers.hpp"
#include "platform/imports.hpp"
#include "platform/loaded_objects.hpp"
#include "platform/runtime_libraries.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::program {
namespace {

namespace platform = detail::platform;

bool has_hooks(const platform::loaded_object& object) {
  return object.path.empty() ||
         std::ranges::count(platform::function_imports(object), "__tsan_init",
                            &platform::function_import::name) != 0;
}

// Those with the attribute `destructor`. The compiler's own has no line table, and would call the
// handlers of atexit for real.
void add_marked_functions(const platform::loaded_object& object,
                          std::vector<static_destructor>& found) {
  using function = void (*)(void*);
  const std::span headers(reinterpret_cast<const ElfW(Phdr)*>(object.program_headers.data()),
                          object.program_headers.size() / sizeof(ElfW(Phdr)));
  const auto dynamic = std::ranges::find(headers, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  if (dynamic == headers.end()) return;
  const function* first = nullptr;
  std::size_t count = 0;
  for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(object.bias + dynamic->p_vaddr);
       entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FINI_ARRAY) {
      first = reinterpret_cast<const function*>(object.bias + entry->d_un.d_ptr);
    }
    if (entry->d_tag == DT_FINI_ARRAYSZ) count = entry->d_un.d_val / sizeof(function);
  }
  if (count < 2) return;
  for (const function each : std::span(first, count)) {
    if (detail::is_users_code(reinterpret_cast<std::uintptr_t>(each) + 1)) {
      found.push_back({each, nullptr});
    }
  }
}

}  // namespace

std::vector<static_destructor> static_destructors() {
  std::vector<platform::loaded_object> objects = platform::loaded_objects();
  std::erase_if(objects, [](const auto& object) { return !has_hooks(object); });
  std::vector<static_destructor> found;
  std::ranges::reverse(objects);  // a library ends after the program that uses it
  for (const platform::loaded_object& object : objects) add_marked_functions(object, found);
  const auto is_users = [&](std::uintptr_t code) {
    return !platform::checker_code().holds(code) &&
           std::ranges::any_of(objects, [&](const platform::loaded_object& object) {
             return std::ranges::any_of(object.code, [&](auto part) { return part.holds(code); });
           });
  };
  for (const auto& [handler, caller] : detail::instrumented::real_exit_handlers()) {
    const auto code = reinterpret_cast<std::uintptr_t>(handler.run);
    // A function of the C++ library's, such as that of <iostream>, may change its own state.
    if (is_users(code) && !platform::checker_code().holds(caller)) {
      found.push_back({handler.run, handler.object});
    }
  }
  return found;
}

}  // namespace fencepost::program
