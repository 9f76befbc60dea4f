#include "runtime/model_run.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <exception>
#include <typeinfo>

#include "runtime/symbols.hpp"

namespace fencepost::detail {
namespace {

std::string describe_current_exception() {
  const std::type_info* type = abi::__cxa_current_exception_type();
  std::string text =
      "uncaught exception of type " + (type != nullptr ? demangle(type->name()) : "?");
  try {
    throw;
  } catch (const std::exception& error) {
    return text + ": " + error.what();
  } catch (...) {
    return text;
  }
}

}  // namespace

moment model_run::now() {
  fail(failure_kind::misuse, "moment::now() needs the rc11 engine", nowhere);
  __builtin_unreachable();
}

void model_run::fail_by_exception() {
  fail(failure_kind::exception, describe_current_exception(), nowhere);
  __builtin_unreachable();
}

void model_run::run_body() {
  try {
    call_body();
  } catch (...) {
    fail_by_exception();
  }
  if (!context_.model.check_leaks) return;
  if (const std::optional<model_memory::leak> leak = model_memory::find_leak()) {
    fail(
        failure_kind::leak,
        fmt::format("{} never freed; the first was allocated by thread {}",
                    leak->blocks == 1 ? "a block was" : fmt::format("{} blocks were", leak->blocks),
                    leak->first_thread),
        {nullptr, leak->first_caller});
  }
}

}  // namespace fencepost::detail
