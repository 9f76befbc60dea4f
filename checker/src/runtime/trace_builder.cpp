#include "runtime/trace_builder.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "runtime/arena.hpp"
#include "runtime/model_memory.hpp"
#include "runtime/names/object_names.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail {
namespace {

using form = names::data_type::form;

// Programs keep tags above it, and so does the checker for the words of a library's objects.
constexpr std::uint64_t address_bits = (std::uint64_t{1} << 48) - 1;

std::uintptr_t address_of(const traced_access& access) {
  return reinterpret_cast<std::uintptr_t>(access.address) & address_bits;
}

const char* noun_for(const traced_access& access) {
  if (access.type.kind == value_kind::mutex) return "mutex";
  if (access.type.kind == value_kind::condition) return "condition";
  return access.object == object_kind::cell ? "data" : "atomic";
}

// An address that is kept as a number would make the trace depend on the compiler's layout.
bool looks_like_address(std::uint64_t bits, bool may_be_outside_model) {
  const auto* const byte = from_bits<const void*>(bits & address_bits);
  if (model_memory::contains(byte)) {
    const bool is_used = model_memory::block_around(byte).size != 0 || model_memory::is_stack(byte);
    return bits > address_bits ? is_used && bits % 4096 != 0
                               : is_used || (bits % 4096 != 0 && bits % 4096 != 4095);
  }
  // Linux on x86-64 puts programs, libraries and their heaps there.
  return bits >> 46 == 1 && (may_be_outside_model || !name_of_global(byte).empty());
}

std::string spell_number(std::uint64_t bits, value_type type) {
  switch (type.kind) {
    case value_kind::unsigned_integer:
      return bits < 0x10000 ? std::to_string(bits) : fmt::format("{:#x}", bits);
    case value_kind::signed_integer: {
      const int spare = 64 - 8 * type.size;
      return std::to_string(static_cast<std::int64_t>(bits << spare) >> spare);
    }
    case value_kind::word: {
      const std::string as_signed = spell_number(bits, {value_kind::signed_integer, type.size});
      const bool small_negative = type.size >= 4 && as_signed[0] == '-' && as_signed.size() <= 6;
      return small_negative ? as_signed
                            : spell_number(bits, {value_kind::unsigned_integer, type.size});
    }
    case value_kind::boolean:
      return bits != 0 ? "true" : "false";
    case value_kind::floating:
      return type.size == sizeof(float) ? fmt::format("{}", from_bits<float>(bits))
                                        : fmt::format("{}", from_bits<double>(bits));
    case value_kind::bytes:
      return fmt::format("{:#x}", bits);
    default:
      return "";
  }
}

}  // namespace

trace_builder::trace_builder(model_state& state)
    : state_(state), names_(std::make_unique<names::object_names>(state.journal())) {
  state.journal().walk_once_more();
}

trace_builder::~trace_builder() = default;

void trace_builder::learn_from(const traced_access& access, std::uint64_t bits) {
  if (access.type.size != sizeof(void*) || !model_memory::is_heap(from_bits<const void*>(bits)))
    return;
  const names::data_type* const held = names_->leaf_at(address_of(access), access.note.time);
  if (held != nullptr && held->kind == form::pointer) {
    state_.journal().heap().walk(bits, *held, access.note.time);
  }
}

int trace_builder::location(const traced_access& access) {
  names::named_bytes found =
      names_->location(address_of(access), access.type.size, access.note.time, noun_for(access));
  last_ = access;
  last_type_ = found.leaf;
  for (const void* object : {from_bits<const void*>(address_of(access)), access.address}) {
    const auto label = state_.labels().find(object);
    if (label != state_.labels().end()) found.name = label->second;
  }
  const auto [entry, added] = locations_.try_emplace({access.address, found.name},
                                                     static_cast<int>(trace_.locations.size()));
  if (added) trace_.locations.push_back({std::move(found.name)});
  return entry->second;
}

std::string trace_builder::pointer(std::uint64_t bits) {
  if (bits == 0) return "null";
  const std::uint64_t address = bits & address_bits;
  // A sentinel, such as 1 or -1.
  if (address < 0x10000 || address > address_bits - 0x10000) {
    return spell_number(bits, {value_kind::word, sizeof bits});
  }
  const auto label = state_.labels().find(from_bits<const void*>(address));
  const std::string target = label != state_.labels().end()
                                 ? '&' + label->second
                                 : names_->pointer_to(address, last_type_, last_.note.time);
  return bits == address ? target : fmt::format("{} with tag {:#x}", target, bits >> 48);
}

std::string trace_builder::value(std::uint64_t bits) {
  value_type type = last_.type;
  if (type.kind == value_kind::word && last_type_ != nullptr && last_type_->size == type.size) {
    if (last_type_->kind == form::pointer) type.kind = value_kind::pointer;
    if (last_type_->kind == form::boolean) type.kind = value_kind::boolean;
  }
  const bool is_number = type.kind == value_kind::unsigned_integer ||
                         type.kind == value_kind::signed_integer ||
                         type.kind == value_kind::bytes || type.kind == value_kind::word;
  if (type.kind == value_kind::pointer ||
      (is_number && looks_like_address(bits, type.kind == value_kind::word))) {
    return pointer(bits);
  }
  return spell_number(bits, type);
}

int trace_builder::calls(step_note note) {
  if (note.calls < 0) return -1;
  const auto [entry, added] = calls_.try_emplace(note.calls, -1);
  if (!added) return entry->second;
  call_chain chain = state_.journal().calls(note.calls);
  if (chain.frames.empty()) return -1;
  trace_.calls.push_back(std::move(chain));
  return entry->second = static_cast<int>(trace_.calls.size()) - 1;
}

// A place that came with the operation is exact, unless a library made the call.
void trace_builder::locate(trace_step& step, place where, step_note note) {
  step.calls = calls(note);
  const bool is_exact = where.file != nullptr && !is_library_file(where.file);
  const bool has_none = where.file == nullptr && where.line == 0;
  step.place = step.calls < 0 || is_exact || has_none ? describe(where)
                                                      : trace_.calls[step.calls].frames.front();
}

int trace_builder::add(trace_step step) {
  if (step.kind == step_kind::construct && step.location >= 0) {
    trace_.locations[step.location].created = step.place;
  }
  trace_.steps.push_back(std::move(step));
  return static_cast<int>(trace_.steps.size()) - 1;
}

const char* name_of(atomic_kind kind) {
  static constexpr std::array names{"load",      "wait",       "store",     "exchange",
                                    "fetch_add", "fetch_sub",  "fetch_and", "fetch_or",
                                    "fetch_xor", "fetch_nand", "CAS",       "weak CAS"};
  return names[static_cast<std::size_t>(kind)];
}

}  // namespace fencepost::detail
