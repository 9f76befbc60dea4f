#include "runtime/names/wrappers.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <string_view>
#include <unordered_map>

#include "runtime/debug_info.hpp"
#include "runtime/large_stack.hpp"
#include "runtime/model_run.hpp"
#include "runtime/names/variables.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::names {
namespace {

bool is_one_word(const data_type& type) {
  if (type.kind != data_type::form::record) return type.kind != data_type::form::array;
  if (type.is_librarys) return type.name.starts_with("atomic");
  return type.members.size() == 1 && is_one_word(*type.members.front().type);
}

// True of load_acquire, Release_Store and compareAndSwap, but not of push, lock or restore.
bool is_named_for_an_operation(std::string_view name) {
  constexpr std::array<std::string_view, 10> operations{"load",    "store",  "exchange", "xchg",
                                                        "cmpxchg", "cas",    "compare",  "fetch",
                                                        "atomic",  "relaxed"};
  std::string word;
  for (std::size_t at = 0; at <= name.size(); ++at) {
    const int letter = at < name.size() ? static_cast<unsigned char>(name[at]) : 0;
    const bool follows_lower = at != 0 && name[at - 1] >= 'a' && name[at - 1] <= 'z';
    if (std::isalpha(letter) == 0 || (std::isupper(letter) != 0 && follows_lower)) {
      if (std::ranges::count(operations, word) != 0) return true;
      word.clear();
    }
    if (std::isalpha(letter) != 0) word += static_cast<char>(std::tolower(letter));
  }
  return false;
}

// The most lines that it may have and be a wrapper, which is none without such a parameter.
int lines_allowed_to(Dwarf_Die function) {
  constexpr int with_order = 12;
  constexpr int with_object = 4;
  const char* const name = dwarf::text_of(function, DW_AT_name);
  const bool is_operation = name != nullptr && is_named_for_an_operation(name);
  int allowed = -1;
  dwarf::for_each_child(function, [&](Dwarf_Die& child) {
    const data_type* const type =
        dwarf_tag(&child) == DW_TAG_formal_parameter ? declared_type(child) : nullptr;
    if (type == nullptr) return;
    if (type->name == "memory_order") allowed = with_order;
    const data_type* const target = type->target();
    if (is_operation && target != nullptr && is_one_word(*target)) {
      allowed = std::max(allowed, with_object);
    }
  });
  return allowed;
}

// `depth` counts the functions that it is inlined in.
bool is_wrapper(Dwarf_Die function, std::size_t depth, std::uintptr_t bias) {
  constexpr Dwarf_Addr most_bytes = 2048;
  const int allowed = lines_allowed_to(function);
  int first = INT32_MAX;
  int last = 0;
  if (const Dwarf_Word declared = dwarf::number_of(function, DW_AT_decl_line); declared != 0) {
    first = static_cast<int>(declared);
  }
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0;
       allowed >= 0 && (next = dwarf_ranges(&function, next, &base, &start, &end)) > 0;) {
    if (end - start > most_bytes) return false;
    // No call is shorter than this stride.
    for (Dwarf_Addr code = start; code < end; code += 5) {
      const std::vector<code_frame> frames = frames_at(code + bias);
      if (frames.size() <= depth) continue;
      const code_frame& own = frames[frames.size() - 1 - depth];
      if (own.line == 0 || is_library_file(own.file)) continue;
      first = std::min(first, own.line);
      last = std::max(last, own.line);
      if (last - first > allowed) return false;
    }
  }
  return allowed >= 0;
}

// How many of users_frames_at() are wrappers, before the first that is not.
std::size_t count_wrappers(std::uintptr_t return_address) {
  const dwarf::active_functions active = dwarf::functions_at(return_address - 1);
  const std::vector<code_frame> frames = frames_at(return_address - 1);
  std::size_t count = 0;
  for (std::size_t i = 0; i < frames.size() && frames.size() == active.entries.size(); ++i) {
    if (frames[i].line == 0 || is_library_file(frames[i].file)) continue;
    const std::size_t depth = frames.size() - 1 - i;
    if (!is_wrapper(active.entries[depth], depth, active.bias)) break;
    ++count;
  }
  return count;
}

struct code_with_wrappers {
  const std::vector<source_place>* frames;
  std::size_t wrappers;
};

const code_with_wrappers& wrappers_at(std::uintptr_t return_address) {
  static constinit std::unordered_map<std::uintptr_t, code_with_wrappers>* known = nullptr;
  if (known == nullptr) known = new std::unordered_map<std::uintptr_t, code_with_wrappers>();
  const auto [entry, is_new] = known->try_emplace(return_address);
  code_with_wrappers& found = entry->second;
  if (!is_new) return found;
  found.frames = &users_frames_at(return_address);
  if (!found.frames->empty())
    on_large_stack([&] { found.wrappers = count_wrappers(return_address); });
  return found;
}

}  // namespace

const source_place* caller_of_wrapper() {
  constexpr std::size_t deepest = 24;
  static constinit std::vector<std::uintptr_t>* records = nullptr;
  if (records == nullptr) records = new std::vector<std::uintptr_t>();
  model_run* const run = running_model();
  if (run == nullptr || !run->list_frames(*records, deepest)) {
    records->clear();
    for (const platform::stack_frame& each : platform::unwind_frames(deepest)) {
      records->insert(records->end(), {each.return_address, 0});
    }
  }
  const source_place* caller = nullptr;
  bool is_in_wrapper = false;
  for (std::size_t i = 0; i < records->size(); i += 2) {
    const auto& [frames, wrappers] = wrappers_at((*records)[i]);
    for (std::size_t frame = 0; frame < frames->size(); ++frame) {
      if (is_in_wrapper) caller = &(*frames)[frame];
      if (frame == wrappers) return caller;
      is_in_wrapper = true;
    }
  }
  return caller;
}

}  // namespace fencepost::detail::names
