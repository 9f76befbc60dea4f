// How the seam's checked types reach the running engine. Include <fencepost/sync.hpp> instead.
//
// Code that is compiled with the hooks calls a hook for each of these, so that the checker sees its
// loops. Every argument is a value: a hook would announce each write to a structure in memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <fencepost/checked/runtime.hpp>

namespace fencepost::detail {

// The constant parts of an operation, which fit one register.
struct atomic_shape {
  atomic_kind kind;
  value_type type;
  std::uint8_t order;
};

struct plain_shape {
  plain_kind kind;
  object_kind object;
  value_type type;
};

// The rest of a CAS.
struct comparison {
  std::uint64_t expected;
  const named_site* failure_site;
  std::int32_t failure_order;
  std::int32_t has_failure_order;
};

// Outside a model: the same operations, directly on memory.
atomic_outcome perform_directly(const atomic_op& op) noexcept;

// Straight to the engine, if there is one.
namespace direct {

inline bool fencepost_seam_in_model() noexcept { return active != nullptr; }

inline atomic_outcome fencepost_seam_perform(const void* address, std::uint64_t operand,
                                             atomic_shape shape, const named_site* site,
                                             place where) noexcept {
  const written_order order{static_cast<std::memory_order>(shape.order), site};
  const atomic_op op{address, operand, shape.kind, shape.type, {order, where}};
  runtime* engine = active;
  return engine != nullptr ? engine->perform(op) : perform_directly(op);
}

inline atomic_outcome fencepost_seam_compare(const void* address, std::uint64_t operand,
                                             atomic_shape shape, const named_site* site,
                                             place where, comparison with) noexcept {
  const written_order order{static_cast<std::memory_order>(shape.order), site};
  const order_ref failure{{static_cast<std::memory_order>(with.failure_order), with.failure_site},
                          where};
  const atomic_op op{address,
                     operand,
                     shape.kind,
                     shape.type,
                     {order, where},
                     with.expected,
                     with.has_failure_order != 0 ? &failure : nullptr};
  runtime* engine = active;
  return engine != nullptr ? engine->perform(op) : perform_directly(op);
}

inline std::uint64_t fencepost_seam_access(const void* address, std::uint64_t value,
                                           plain_shape shape, place where) noexcept {
  if (active == nullptr) return 0;
  return active->access({address, value, shape.kind, shape.object, shape.type, where});
}

inline bool fencepost_seam_preserve(void* address, std::size_t size) noexcept {
  return active != nullptr && active->preserve(address, size);
}

inline void fencepost_seam_fence(written_order order, place where) noexcept {
  if (active != nullptr) active->fence({order, where});
}

inline void fencepost_seam_notify(const void* atomic, value_type type, bool all,
                                  place where) noexcept {
  if (active != nullptr) active->notify(atomic, type, all, where);
}

inline bool fencepost_seam_lock(const void* mutex, bool trying, place where) noexcept {
  if (active == nullptr) return true;
  if (trying) return active->try_lock(mutex, where);
  active->lock(mutex, where);
  return true;
}

inline void fencepost_seam_unlock(const void* mutex, place where) noexcept {
  if (active != nullptr) active->unlock(mutex, where);
}

// Returns whether it timed out.
inline bool fencepost_seam_wait(const void* condition, const void* mutex, bool timed,
                                place where) noexcept {
  return active == nullptr || active->wait_for_signal(condition, mutex, timed, where);
}

inline void fencepost_seam_signal(const void* condition, bool all, place where) noexcept {
  if (active != nullptr) active->signal(condition, all, where);
}

// The rest are for use inside a model. This one moves the thread's clock on to `earliest`, if that
// is later, and reads it.
inline std::int64_t fencepost_seam_time(std::int64_t earliest) noexcept {
  std::int64_t& time = active->time();
  if (time < earliest) time = earliest;
  return time;
}

inline std::uint64_t fencepost_seam_begin_attempt() noexcept { return active->begin_attempt(); }

inline void fencepost_seam_attempt_failed(std::uint64_t mark, place where) noexcept {
  active->attempt_failed(mark, where);
}

}  // namespace direct

// The same calls as hooks. Under Relacy, and outside a model, each leads to the one above.
namespace hooked {
extern "C" {
decltype(direct::fencepost_seam_in_model) fencepost_seam_in_model;
decltype(direct::fencepost_seam_perform) fencepost_seam_perform;
decltype(direct::fencepost_seam_compare) fencepost_seam_compare;
decltype(direct::fencepost_seam_access) fencepost_seam_access;
decltype(direct::fencepost_seam_preserve) fencepost_seam_preserve;
decltype(direct::fencepost_seam_fence) fencepost_seam_fence;
decltype(direct::fencepost_seam_notify) fencepost_seam_notify;
decltype(direct::fencepost_seam_lock) fencepost_seam_lock;
decltype(direct::fencepost_seam_unlock) fencepost_seam_unlock;
decltype(direct::fencepost_seam_wait) fencepost_seam_wait;
decltype(direct::fencepost_seam_signal) fencepost_seam_signal;
decltype(direct::fencepost_seam_time) fencepost_seam_time;
decltype(direct::fencepost_seam_begin_attempt) fencepost_seam_begin_attempt;
decltype(direct::fencepost_seam_attempt_failed) fencepost_seam_attempt_failed;
}
}  // namespace hooked

#ifdef FENCEPOST_HOOKED
namespace calls = hooked;
#else
namespace calls = direct;
#endif

}  // namespace fencepost::detail
