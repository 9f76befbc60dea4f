#include "runtime/symbols.hpp"

#include <backtrace.h>
#include <fmt/format.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <boost/core/demangle.hpp>
#include <map>
#include <string_view>
#include <vector>

#include "platform/fiber.hpp"
#include "platform/loaded_objects.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail {
namespace {

struct code_place {
  source_place place;
  bool users = false;  // it lies outside the standard library and the checker
  bool begins_in_library = false;
  bool is_in_library_object = false;
};

bool is_library_file(std::string_view file) {
  static constexpr std::array<std::string_view, 7> marks{
      "/bits/gthr",      "/include/c++/",           "fencepost/checked/",
      "fencepost/sync/", "fencepost/instrumented/", "fencepost/model.hpp",
      "checker/src/"};
  return std::any_of(marks.begin(), marks.end(),
                     [&](std::string_view mark) { return file.find(mark) != file.npos; });
}

// A missing line table is no error here: the place is then unknown.
void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

int note_frame(void* data, std::uintptr_t /*address*/, const char* file, int line,
               const char* function) {
  if (file == nullptr || line == 0) return 0;
  auto& found = *static_cast<code_place*>(data);
  found.users = !is_library_file(file);
  if (found.place.file.empty()) found.begins_in_library = !found.users;
  for (const std::string_view header : {"/latch", "/barrier", "/semaphore_base.h", "/stop_token"}) {
    if (!found.users && std::string_view(file).ends_with(header)) found.is_in_library_object = true;
  }
  if (found.users || found.place.file.empty()) {
    found.place = {file, line, function != nullptr ? demangle(function) : ""};
  }
  return found.users ? 1 : 0;
}

bool in_system_library(std::uintptr_t address) {
  const auto object = platform::object_holding(address);
  return !object || object->belongs_to_system();
}

// Reading debug information recurses deeply, and the caller may be on a model's small stack.
template <class Function>
void on_large_stack(Function function) {
  static std::array<std::byte, std::size_t{1} << 20> stack;
  platform::call_on_stack(stack, function);
}

backtrace_state* debug_information() {
  static constinit backtrace_state* state = nullptr;
  if (state == nullptr) state = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
  return state;
}

std::string symbol_at(std::uintptr_t address, bool with_offset) {
  std::pair<std::string, std::uintptr_t> found;
  const auto note = [](void* data, std::uintptr_t at, const char* name, std::uintptr_t start,
                       std::uintptr_t) {
    if (name != nullptr) *static_cast<decltype(found)*>(data) = {demangle(name), at - start};
  };
  on_large_stack(
      [&] { backtrace_syminfo(debug_information(), address, note, ignore_error, &found); });
  return with_offset && found.second != 0 ? found.first + '+' + std::to_string(found.second)
                                          : found.first;
}

const code_place& place_of(std::uintptr_t return_address) {
  static constinit std::map<std::uintptr_t, code_place>* known = nullptr;
  if (known == nullptr) known = new std::map<std::uintptr_t, code_place>();
  const auto [entry, added] = known->try_emplace(return_address);
  code_place& found = entry->second;
  if (added && !in_system_library(return_address)) {
    on_large_stack([&] {
      backtrace_pcinfo(debug_information(), return_address - 1, note_frame, ignore_error, &found);
    });
  }
  return found;
}

}  // namespace

source_place describe(place where) {
  const ordinary_heap scope;
  if (where.file != nullptr) return {where.file, static_cast<int>(where.line)};
  return where.line != 0 ? place_of(where.line).place : source_place{};
}

source_place describe_caller() {
  const ordinary_heap scope;
  source_place found;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        int interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
        const code_place& here = place_of(address + static_cast<unsigned>(interrupted));
        if (!here.users) return _URC_NO_REASON;
        *static_cast<source_place*>(data) = here.place;
        return _URC_END_OF_STACK;
      },
      &found);
  return found;
}

bool is_users_code(std::uintptr_t return_address) {
  const ordinary_heap scope;
  return place_of(return_address).users;
}

bool is_library_code(std::uintptr_t return_address) {
  const ordinary_heap scope;
  const code_place& found = place_of(return_address);
  return found.place.file.empty() || found.begins_in_library;
}

bool is_in_library_object(std::uintptr_t return_address) {
  const ordinary_heap scope;
  return place_of(return_address).is_in_library_object;
}

std::string name_code(std::uintptr_t return_address) {
  const source_place found = describe({nullptr, return_address});
  if (!found.file.empty() && is_users_code(return_address)) return to_string(found);
  const auto object = platform::object_holding(return_address);
  const std::string function = symbol_at(return_address - 1, false);
  return fmt::format("{}{}{}+{:#x}", function, function.empty() ? "" : " in ",
                     object ? object->file_name() : "", offset_in_program(return_address - 1));
}

std::string name_of_global(const void* address) {
  return model_memory::contains(address)
             ? ""
             : symbol_at(reinterpret_cast<std::uintptr_t>(address), true);
}

std::uintptr_t offset_in_program(std::uintptr_t address) {
  const auto object = platform::object_holding(address);
  return object ? address - object->start : address;
}

void load_symbols() { describe(this_place()); }

std::string demangle(const char* symbol) { return boost::core::demangle(symbol); }

}  // namespace fencepost::detail
