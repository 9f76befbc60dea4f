// One operation of a model, with its type erased: what the checked seam hands to an engine.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace fencepost::detail {

// A place in the source. As a default argument it is the caller's. Operators and destructors can
// have no such argument, so they pass a code address, which debug information names later.
struct place {
  constexpr place(const char* path = __builtin_FILE(), std::uintptr_t number = __builtin_LINE())
      : file(path), line(number) {}

  const char* file;  // null if `line` is a code address, or zero for nowhere
  std::uintptr_t line;
};

inline constexpr place nowhere{nullptr, 0};

// The address that this call returns to.
std::uintptr_t code_address() noexcept;

[[gnu::always_inline]] inline place this_place() noexcept { return {nullptr, code_address()}; }

// Registers itself before main, so that a site is known even if no model runs it.
struct named_site {
  named_site(const char* site_name, std::memory_order site_order) noexcept;

  const char* name;
  std::memory_order order;
  const named_site* next;
};

// A memory order as it was written: order<"name", ...>, or a bare std::memory_order.
struct written_order {
  constexpr written_order(std::memory_order bare = std::memory_order_seq_cst,
                          const named_site* site = nullptr)
      : named(site), order(bare) {}
  constexpr operator std::memory_order() const noexcept { return order; }

  const named_site* named;
  std::memory_order order;
};

// Only an order that was written can be audited. The others follow from an assumption.
enum class order_origin : std::uint8_t {
  written,
  tolerated,  // of a racy access
  machine,    // of a volatile access or an instruction
  locked,     // of a fence on either side of a locked instruction
};

// An order and the call that it was passed to.
struct order_ref {
  constexpr order_ref(written_order written, place call, order_origin from = order_origin::written)
      : where(call), named(written.named), order(written.order), origin(from) {}

  place where;
  const named_site* named;
  std::memory_order order;
  order_origin origin;
};

enum class value_kind : std::uint8_t {
  unsigned_integer,
  signed_integer,
  boolean,
  pointer,
  floating,
  bytes,   // any other type of up to 8 bytes
  opaque,  // too large, or with padding: its bits are neither shown nor compared on replay
  mutex,
  condition,
  word,  // from instrumented code, whose types are not known
};

struct value_type {
  value_kind kind;
  std::uint8_t size;  // of the value that the engine holds, in bytes
};

template <class T>
constexpr value_type type_of() {
  if constexpr (!std::is_trivially_copyable_v<T> || sizeof(T) > 8) {
    return {value_kind::opaque, 0};
  } else if constexpr (std::is_enum_v<T>) {
    return type_of<std::underlying_type_t<T>>();
  } else {
    value_kind kind = value_kind::opaque;
    if (std::has_unique_object_representations_v<T>) kind = value_kind::bytes;
    if (std::is_unsigned_v<T>) kind = value_kind::unsigned_integer;
    if (std::is_signed_v<T>) kind = value_kind::signed_integer;
    if (std::is_floating_point_v<T>) kind = value_kind::floating;
    if (std::is_same_v<T, bool>) kind = value_kind::boolean;
    if (std::is_pointer_v<T>) kind = value_kind::pointer;
    return {kind, sizeof(T)};
  }
}

// A value's bytes, zero-extended; zero for a type that does not fit. Inlined, so that the value
// stays in a register, where no hook announces it.
template <class T>
[[gnu::always_inline]] inline std::uint64_t to_bits(const T& value) noexcept {
  std::uint64_t bits = 0;
  if constexpr (type_of<T>().size != 0) {
    T copy = value;
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&copy);
#endif
    __builtin_memcpy(&bits, &copy, type_of<T>().size);
  }
  return bits;
}

template <class T>
[[gnu::always_inline]] inline T from_bits(std::uint64_t bits) noexcept {
  struct bytes {
    unsigned char data[type_of<T>().size];
  } raw;
  __builtin_memcpy(&raw, &bits, sizeof raw);
  return __builtin_bit_cast(T, raw);
}

enum class atomic_kind : std::uint8_t {
  load,
  wait,  // returns once the value differs from the operand
  store,
  exchange,
  add,
  subtract,
  bit_and,
  bit_or,
  bit_xor,
  bit_nand,
  strong_cas,
  weak_cas,
};

// A location is its address. Until a model writes to it, its value is the `type.size` bytes there;
// engines keep later values themselves, so an atomic outside the model starts each execution
// afresh.
struct atomic_op {
  const void* address;
  std::uint64_t operand;
  atomic_kind kind;
  value_type type;
  order_ref order;
  // For a CAS alone. A null `failure` means that one order was written for both outcomes.
  std::uint64_t expected = 0;
  const order_ref* failure = nullptr;
};

struct atomic_outcome {
  std::uint64_t value;  // what was read
  bool wrote;
};

// The value that a read-modify-write stores after reading `old`; for a CAS, if it succeeds.
std::uint64_t modified(atomic_kind kind, value_type type, std::uint64_t old,
                       std::uint64_t operand) noexcept;

enum class plain_kind : std::uint8_t { construct, destroy, read, write };

enum class object_kind : std::uint8_t {
  cell,    // its value stays in ordinary memory, and `value` is only for the trace
  atomic,  // the engine holds its value; a mutex and a condition variable count as atomics
};

struct plain_op {
  const void* address;
  std::uint64_t value;
  plain_kind kind;
  object_kind object;
  value_type type;
  place where;
};

}  // namespace fencepost::detail
