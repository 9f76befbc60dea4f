#include "runtime/symbols.hpp"

#include <fmt/format.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <boost/core/demangle.hpp>
#include <map>
#include <string_view>
#include <vector>

#include "platform/loaded_objects.hpp"
#include "runtime/debug_info.hpp"
#include "runtime/large_stack.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail {
namespace {

struct code_place {
  source_place place;
  bool users = false;  // it lies outside the standard library and the checker
  bool begins_in_library = false;
  bool is_in_library_object = false;
  std::string function;                // of `place`
  std::vector<std::string> functions;  // each spelling of all that are inlined there
  std::vector<source_place> users_frames;
};

void note_frames(std::uintptr_t address, code_place& found) {
  for (code_frame& frame : frames_at(address)) {
    found.functions.push_back(std::move(frame.full_name));
    found.functions.push_back(frame.name);
    if (frame.file.empty() || frame.line == 0) continue;
    if (!is_library_file(frame.file))
      found.users_frames.push_back({frame.file, frame.line, frame.name});
    if (found.users) continue;
    found.users = !is_library_file(frame.file);
    if (found.place.file.empty()) found.begins_in_library = !found.users;
    for (const std::string_view header :
         {"/latch", "/barrier", "/semaphore_base.h", "/stop_token"}) {
      if (!found.users && frame.file.ends_with(header)) found.is_in_library_object = true;
    }
    if (found.users || found.place.file.empty()) {
      found.place = {frame.file, frame.line, demangle(frame.symbol.c_str())};
      found.function = frame.name;
    }
  }
}

bool in_system_library(std::uintptr_t address) {
  const auto object = platform::object_holding(address);
  return !object || object->belongs_to_system();
}

std::string symbol_at(std::uintptr_t address, bool with_offset) {
  static constinit std::map<std::uintptr_t, std::optional<symbol>>* known = nullptr;
  if (known == nullptr) known = new std::map<std::uintptr_t, std::optional<symbol>>();
  const auto [entry, added] = known->try_emplace(address);
  std::optional<symbol>& found = entry->second;
  if (added) on_large_stack([&] { found = symbol_holding(address); });
  if (!found) return "";
  const std::string_view versioned = found->name;  // as in _ZSt4cout@GLIBCXX_3.4
  const std::string name = demangle(std::string(versioned.substr(0, versioned.find('@'))).c_str());
  return with_offset && found->offset != 0 ? name + '+' + std::to_string(found->offset) : name;
}

// For code that has no debug information: "int a::b<c>(d)" is "a::b".
std::string function_by_symbol(std::uintptr_t return_address) {
  std::string name;
  int depth = 0;
  for (const char each : symbol_at(return_address - 1, false)) {
    if (each == '(' && depth == 0 && !name.empty() && !name.ends_with("::")) break;
    if (each == '<' || each == '(') ++depth;
    if (depth == 0 && (each != ':' || (!name.empty() && !name.ends_with("::")))) name += each;
    if (each == '>' || each == ')') --depth;
    if (name.ends_with(' ')) name.clear();
  }
  return name;
}

const code_place& place_of(std::uintptr_t return_address) {
  static constinit std::map<std::uintptr_t, code_place>* known = nullptr;
  if (known == nullptr) known = new std::map<std::uintptr_t, code_place>();
  const auto [entry, added] = known->try_emplace(return_address);
  code_place& found = entry->second;
  if (added && !in_system_library(return_address)) {
    on_large_stack([&] { note_frames(return_address - 1, found); });
  }
  return found;
}

}  // namespace

bool is_library_file(std::string_view file) {
  static constexpr std::array<std::string_view, 10> marks{
      "/bits/gthr",         "/include/gtest/", "/include/gmock/",         "/include/c++/",
      "fencepost/checked/", "fencepost/sync/", "fencepost/instrumented/", "fencepost/model.hpp",
      "checker/src/",       "<library>"};
  return std::any_of(marks.begin(), marks.end(),
                     [&](std::string_view mark) { return file.find(mark) != file.npos; });
}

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

const std::vector<source_place>& users_frames_at(std::uintptr_t return_address) {
  const ordinary_heap scope;
  return place_of(return_address).users_frames;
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

bool is_in_function(std::uintptr_t return_address, std::string_view name) {
  const ordinary_heap scope;
  if (name.starts_with("::")) name.remove_prefix(2);
  const std::vector<std::string>& known = place_of(return_address).functions;
  return known.empty() ? function_by_symbol(return_address) == name
                       : std::ranges::count(known, name) != 0;
}

std::string function_holding(std::uintptr_t return_address) {
  const std::string& known = place_of(return_address).function;
  return known.empty() ? function_by_symbol(return_address) : known;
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
  if (model_memory::contains(address)) return "";
  std::string name = symbol_at(reinterpret_cast<std::uintptr_t>(address), true);
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  if (const std::size_t at = name.find(unnamed); at != name.npos) name.erase(at, unnamed.size());
  return name;
}

std::uintptr_t offset_in_program(std::uintptr_t address) {
  const auto object = platform::object_holding(address);
  return object ? address - object->start : address;
}

void load_symbols(std::size_t searches) {
  constexpr double seconds_per_search = 0.02;
  read_debug_info_ahead(seconds_per_search * static_cast<double>(searches - 1));
}

std::string demangle(const char* symbol) { return boost::core::demangle(symbol); }

}  // namespace fencepost::detail
