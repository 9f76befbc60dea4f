#include "instrumented/imports/redirection.hpp"

#include <cerrno>
#include <map>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "instrumented/imports/harmless.hpp"
#include "instrumented/system/call.hpp"
#include "platform/imports.hpp"
#include "platform/runtime_libraries.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {
namespace {

using platform::library_kind;

struct watched_function {
  const char* name = nullptr;
  call_effect effect = nullptr;
  std::uintptr_t stub = 0;
};

void observe_call(const platform::call_arguments& arguments, const void* context) {
  const auto& function = *static_cast<const watched_function*>(context);
  const int error = errno;
  function.effect({arguments, function.name});
  errno = error;
}

// Every object gets the same stub, so that pointers to one function stay equal.
std::uintptr_t stub_for(const platform::function_import& import, call_effect effect) {
  using function_map = std::map<std::pair<std::uintptr_t, std::string>, watched_function>;
  static constinit function_map* watched = nullptr;
  if (watched == nullptr) watched = new function_map();
  auto& [key, function] = *watched->try_emplace({import.target, std::string(import.name)}).first;
  if (function.stub == 0) {
    function = {key.second.c_str(), effect,
                platform::make_import_stub(import.target, observe_call, &function)};
  }
  return function.stub;
}

call_effect effect_of_import(const platform::function_import& import, library_kind importer) {
  const library_kind owner = platform::owner_of_code(import.target);
  if (const auto effect = effect_on_process(import.name); effect && owner != library_kind::users) {
    return *effect;
  }
  switch (owner) {
    case library_kind::users:
      return no_effect;
    case library_kind::cxx_runtime:
      return effect_in_cxx_runtime(import.name);
    case library_kind::c_runtime:
      if (importer == library_kind::cxx_runtime && is_harmless_in_cxx_runtime(import.name)) {
        return no_effect;
      }
      return effect_in_c_runtime(import.name, import.version);
    case library_kind::checkers:
      if (import.name.ends_with("_fcontext")) return switch_context;
      return import.name.starts_with("_ZN5boost7context12stack_traits") ? no_effect : refuse_call;
  }
  return refuse_call;
}

void redirect_imports_of(const platform::loaded_object& object) {
  const library_kind importer = platform::kind_of(object);
  // A model enters the other libraries only through functions whose whole effect is listed.
  if (importer != library_kind::users && importer != library_kind::cxx_runtime) return;
  std::vector<platform::function_import> changed;
  for (const platform::function_import& import : platform::function_imports(object)) {
    const call_effect effect = effect_of_import(import, importer);
    if (effect != no_effect) changed.emplace_back(import).target = stub_for(import, effect);
  }
  platform::rebind(object, changed);
}

void redirect_early(int /*count*/, char** /*arguments*/, char** /*environment*/) {
  try {
    redirect_imports();
  } catch (const std::system_error&) {
    // A search tries again, and has a result in which to report the failure.
    return;
  }
}

[[gnu::used, gnu::section(".preinit_array")]] constinit auto* redirect_at_start = &redirect_early;

}  // namespace

void refuse_call(const library_call& call) {
  const ordinary_heap scope;
  refuse(call.name.starts_with("_Z") ? demangle(call.name.data()) : call.name);
}

// The other fiber's state is not in this one's fingerprint, so a loop that switches is not idle.
void switch_context(const library_call& /*call*/) {
  this_thread().loops.changed();
  this_thread().frames.has_fibers = true;
}

void redirect_imports() {
  static constinit std::uint64_t redirected = 0;
  const std::uint64_t generation = platform::loader_generation();
  if (generation == redirected) return;
  for (const platform::loaded_object& object : platform::loaded_objects()) {
    redirect_imports_of(object);
  }
  redirected = generation;
}

}  // namespace fencepost::detail::instrumented
