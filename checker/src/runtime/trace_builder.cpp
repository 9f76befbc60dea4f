#include "runtime/trace_builder.hpp"

#include <fmt/format.h>

#include <utility>

#include "runtime/model_memory.hpp"

namespace fencepost::detail {
namespace {

char letter_for(object_kind object, value_type type) {
  if (type.kind == value_kind::mutex) return 'm';
  if (type.kind == value_kind::condition) return 'v';
  return object == object_kind::cell ? 'c' : 'a';
}

}  // namespace

int trace_builder::location(const void* address, object_kind object, value_type type) {
  const auto [entry, added] =
      locations_.try_emplace(address, static_cast<int>(trace_.locations.size()));
  if (added) {
    const auto label = labels_.find(address);
    const char letter = letter_for(object, type);
    trace_.locations.push_back({label != labels_.end()
                                    ? label->second
                                    : fmt::format("{}{}", letter, ++unlabelled_[letter])});
  }
  return entry->second;
}

std::string trace_builder::value(std::uint64_t bits, value_type type) {
  const auto pointer = [&] {
    return fmt::format("p{}", pointers_.try_emplace(bits, pointers_.size() + 1).first->second);
  };
  const bool is_number = type.kind == value_kind::unsigned_integer ||
                         type.kind == value_kind::signed_integer || type.kind == value_kind::bytes;
  // An address kept as a number would make the trace depend on the compiler's layout.
  if (is_number && model_memory::contains(from_bits<const void*>(bits)) && bits % 4096 != 0) {
    return pointer();
  }
  switch (type.kind) {
    case value_kind::unsigned_integer:
      return bits < 0x10000 ? std::to_string(bits) : fmt::format("{:#x}", bits);
    case value_kind::signed_integer: {
      const int spare = 64 - 8 * type.size;
      return std::to_string(static_cast<std::int64_t>(bits << spare) >> spare);
    }
    case value_kind::word: {
      // Linux on x86-64 puts programs, libraries and their heaps there.
      if (bits >> 46 == 1 || model_memory::contains(from_bits<const void*>(bits))) return pointer();
      const std::string as_signed = value(bits, {value_kind::signed_integer, type.size});
      const bool small_negative = type.size >= 4 && as_signed[0] == '-' && as_signed.size() <= 6;
      return small_negative ? as_signed : value(bits, {value_kind::unsigned_integer, type.size});
    }
    case value_kind::boolean:
      return bits != 0 ? "true" : "false";
    case value_kind::pointer:
      return bits != 0 ? pointer() : "null";
    case value_kind::floating:
      return type.size == sizeof(float) ? fmt::format("{}", from_bits<float>(bits))
                                        : fmt::format("{}", from_bits<double>(bits));
    case value_kind::bytes:
      return fmt::format("{:#x}", bits);
    default:
      return "";
  }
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
