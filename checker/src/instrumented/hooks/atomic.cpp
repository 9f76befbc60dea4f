// Atomic operations: the compiler's hooks, and libatomic's calls for the sizes that have none.
#include <array>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>

#include <fencepost/checked/atomic.hpp>

#include "instrumented/front_end.hpp"

namespace fencepost::detail::instrumented {
namespace {

using wide = unsigned __int128;

// The higher bits ask for lock elision.
std::memory_order order_from(int given) { return static_cast<std::memory_order>(given & 0x7fff); }

struct raw_call {
  void* address;
  std::size_t size;
  atomic_kind kind;
  const void* operand;  // null for a load
  void* value;          // in: what a CAS expects; out: what was read. Null for a store.
  int order;
  int failure = 0;
  bool returns_in_register = true;
  const void* expected_at = nullptr;
};

bool is_cas(atomic_kind kind) {
  return kind == atomic_kind::strong_cas || kind == atomic_kind::weak_cas;
}

// Each returns whether it wrote.
struct in_model {
  static bool perform(const raw_call& raw) {
    atomic_memory& atomics = this_run().atomics();
    value_table& values = atomics.values();
    atomic_call call{raw.address, raw.size, raw.kind,
                     raw.operand != nullptr ? values.value_of(raw.operand, raw.size) : 0,
                     order_from(raw.order)};
    call.returns_in_register = raw.returns_in_register && raw.size <= 8;
    call.expected_at = raw.expected_at;
    if (is_cas(raw.kind)) {
      call.expected = values.value_of(raw.value, raw.size);
      call.failure = order_from(raw.failure);
    }
    const atomic_outcome outcome = atomics.access(call);
    if (raw.value != nullptr) values.copy_out(outcome.value, raw.value, raw.size);
    return outcome.wrote;
  }

  static void accesses(const void* address, std::size_t size, bool writes) {
    this_run().memory().access(address, size,
                               writes ? memory_access::writes : memory_access::reads);
  }
  static int seventh_argument(int /*given*/) {
    return static_cast<int>(this_thread().entry().stack_argument(0));
  }
};

struct on_memory {
  static bool perform(const raw_call& raw) {
    if (raw.size > 8) return perform_locked(raw);
    atomic_op op{raw.address,
                 0,
                 raw.kind,
                 {value_kind::word, static_cast<std::uint8_t>(raw.size)},
                 {{}, nowhere}};
    if (raw.operand != nullptr) std::memcpy(&op.operand, raw.operand, raw.size);
    if (is_cas(raw.kind)) std::memcpy(&op.expected, raw.value, raw.size);
    const atomic_outcome outcome = perform_directly(op);
    if (raw.value != nullptr) std::memcpy(raw.value, &outcome.value, raw.size);
    return outcome.wrote;
  }

  [[gnu::noinline]] static bool perform_locked(const raw_call& raw) {
    static constinit std::mutex wide_values;
    const std::lock_guard lock(wide_values);
    const bool writes = raw.operand != nullptr &&
                        (!is_cas(raw.kind) || std::memcmp(raw.address, raw.value, raw.size) == 0);
    const std::string old(static_cast<const char*>(raw.address), raw.size);
    if (writes) std::memcpy(raw.address, raw.operand, raw.size);
    if (raw.value != nullptr) old.copy(static_cast<char*>(raw.value), raw.size);
    return writes;
  }

  static void accesses(const void* /*address*/, std::size_t /*size*/, bool /*writes*/) {}
  static int seventh_argument(int given) { return given; }
};

template <class Side, class T>
[[gnu::flatten]] T load_value(T* address, int order) {
  T value;
  Side::perform({address, sizeof(T), atomic_kind::load, nullptr, &value, order});
  return value;
}

template <class Side, class T>
[[gnu::flatten]] void store_value(T* address, T value, int order) {
  Side::perform({address, sizeof(T), atomic_kind::store, &value, nullptr, order});
}

wide wide_result(atomic_kind kind, wide old, wide operand) {
  if (kind == atomic_kind::add) return old + operand;
  if (kind == atomic_kind::subtract) return old - operand;
  if (kind == atomic_kind::bit_or) return old | operand;
  if (kind == atomic_kind::bit_xor) return old ^ operand;
  return kind == atomic_kind::bit_and ? old & operand : ~(old & operand);
}

template <class Side, class T, atomic_kind Kind>
[[gnu::flatten]] T modify_value(T* address, T operand, int order) {
  T old;
  if constexpr (sizeof(T) <= 8 || Kind == atomic_kind::exchange) {
    Side::perform({address, sizeof(T), Kind, &operand, &old, order});
  } else {
    // The engine does no arithmetic on 16 bytes. Neither does the processor, which loops like this.
    old = load_value<Side>(address, __ATOMIC_RELAXED);
    T next = wide_result(Kind, old, operand);
    while (!Side::perform({address, sizeof(T), atomic_kind::strong_cas, &next, &old, order})) {
      next = wide_result(Kind, old, operand);
    }
  }
  return old;
}

// `expected` is plain memory of the caller's, which a failure writes.
template <class Side>
bool compare_bytes_atomically(atomic_kind kind, std::size_t size, void* address, void* expected,
                              const void* desired, int order, int failure,
                              bool is_sanitizers = false) {
  Side::accesses(expected, size, false);
  std::array<std::byte, 256> found;
  std::memcpy(found.data(), expected, size);
  if (Side::perform(
          {address, size, kind, desired, found.data(), order, failure, is_sanitizers, expected}))
    return true;
  Side::accesses(expected, size, true);
  std::memcpy(expected, found.data(), size);
  return false;
}

template <class Side, class T, atomic_kind Kind>
[[gnu::flatten]] int compare_value(T* address, T* expected, T desired, int order, int failure) {
  return compare_bytes_atomically<Side>(Kind, sizeof(T), address, expected, &desired, order,
                                        failure, true);
}

// With 16 bytes the failure order is passed on the stack, which inside a model is not the one in
// use.
template <class Side, class T>
[[gnu::flatten]] T compare_and_return(T* address, T expected, T desired, int order, int failure) {
  if constexpr (sizeof(T) > 8) failure = Side::seventh_argument(failure);
  Side::perform({address, sizeof(T), atomic_kind::strong_cas, &desired, &expected, order, failure});
  return expected;
}

// For a compiler whose hook calls every CAS strong, and so returns only the value that it read.
void expect_weak_cas() { this_thread().atomics.weak_cas_follows = true; }

// A spurious failure matches, and writes `expected` as any other failure does. A CAS that had no
// hook, as in no_sanitize, was not weak.
bool cas_wrote(bool matched, const void* expected, std::size_t size) {
  atomic_hints& hints = this_thread().atomics;
  hints.weak_cas_follows = false;
  if (!std::exchange(hints.weak_cas_failed, false) || !matched) return matched;
  in_model::accesses(expected, size, true);
  return false;
}

void thread_fence(int order) { this_execution().fence({order_from(order), caller()}); }
void real_fence(int /*order*/) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

template <class Side>
void load_bytes(std::size_t size, void* address, void* out, int order) {
  Side::accesses(out, size, true);
  Side::perform({address, size, atomic_kind::load, nullptr, out, order, 0, false});
}

template <class Side>
void store_bytes(std::size_t size, void* address, const void* value, int order) {
  Side::perform({address, size, atomic_kind::store, value, nullptr, order});
}

template <class Side>
void exchange_bytes(std::size_t size, void* address, const void* value, void* out, int order) {
  Side::accesses(out, size, true);
  Side::perform({address, size, atomic_kind::exchange, value, out, order, 0, false});
}

template <class Side>
bool compare_any_size(std::size_t size, void* address, void* expected, const void* desired,
                      int order, int failure) {
  if (size <= 256) {
    return compare_bytes_atomically<Side>(atomic_kind::strong_cas, size, address, expected, desired,
                                          order, failure);
  }
  return Side::perform(
      {address, size, atomic_kind::strong_cas, desired, expected, order, failure, false});
}

}  // namespace

#define FENCEPOST_ATOMIC_HOOK(name, function, ...)                       \
  FENCEPOST_HOOK(name, (&function<in_model __VA_OPT__(, ) __VA_ARGS__>), \
                 (&function<on_memory __VA_OPT__(, ) __VA_ARGS__>))

#define FENCEPOST_ATOMIC_HOOKS(prefix, type)                                            \
  FENCEPOST_ATOMIC_HOOK(prefix##load, load_value, type);                                \
  FENCEPOST_ATOMIC_HOOK(prefix##store, store_value, type);                              \
  FENCEPOST_ATOMIC_HOOK(prefix##exchange, modify_value, type, atomic_kind::exchange);   \
  FENCEPOST_ATOMIC_HOOK(prefix##fetch_add, modify_value, type, atomic_kind::add);       \
  FENCEPOST_ATOMIC_HOOK(prefix##fetch_sub, modify_value, type, atomic_kind::subtract);  \
  FENCEPOST_ATOMIC_HOOK(prefix##fetch_and, modify_value, type, atomic_kind::bit_and);   \
  FENCEPOST_ATOMIC_HOOK(prefix##fetch_or, modify_value, type, atomic_kind::bit_or);     \
  FENCEPOST_ATOMIC_HOOK(prefix##fetch_xor, modify_value, type, atomic_kind::bit_xor);   \
  FENCEPOST_ATOMIC_HOOK(prefix##fetch_nand, modify_value, type, atomic_kind::bit_nand); \
  FENCEPOST_ATOMIC_HOOK(prefix##compare_exchange_strong, compare_value, type,           \
                        atomic_kind::strong_cas);                                       \
  FENCEPOST_ATOMIC_HOOK(prefix##compare_exchange_weak, compare_value, type,             \
                        atomic_kind::weak_cas);                                         \
  FENCEPOST_ATOMIC_HOOK(prefix##compare_exchange_val, compare_and_return, type)

FENCEPOST_ATOMIC_HOOKS(__tsan_atomic8_, std::uint8_t);
FENCEPOST_ATOMIC_HOOKS(__tsan_atomic16_, std::uint16_t);
FENCEPOST_ATOMIC_HOOKS(__tsan_atomic32_, std::uint32_t);
FENCEPOST_ATOMIC_HOOKS(__tsan_atomic64_, std::uint64_t);
FENCEPOST_ATOMIC_HOOKS(__tsan_atomic128_, wide);
FENCEPOST_HOOK(__tsan_atomic_thread_fence, &thread_fence, &real_fence);
FENCEPOST_HOOK(
    fencepost_expect_weak_cas, &expect_weak_cas, +[] {});
FENCEPOST_HOOK(
    fencepost_cas_wrote, &cas_wrote, +[](bool matched) { return matched; });
FENCEPOST_ATOMIC_HOOK(__atomic_load, load_bytes);
FENCEPOST_ATOMIC_HOOK(__atomic_store, store_bytes);
FENCEPOST_ATOMIC_HOOK(__atomic_exchange, exchange_bytes);
FENCEPOST_ATOMIC_HOOK(__atomic_compare_exchange, compare_any_size);

}  // namespace fencepost::detail::instrumented
