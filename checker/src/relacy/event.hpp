// The record of one execution, from which its trace and its schedule are made.
#pragma once

#include <atomic>
#include <cstdint>

#include <fencepost/checked/operation.hpp>
#include <fencepost/trace.hpp>

#include "runtime/sites.hpp"

namespace fencepost::detail::relacy {

// The members are those of trace_step, before they are spelled.
struct event {
  step_kind kind = step_kind::load;
  place where = nowhere;
  const void* address = nullptr;
  value_type type{value_kind::opaque, 0};
  object_kind object = object_kind::atomic;
  const site* ordered_by = nullptr;
  std::memory_order order = std::memory_order_relaxed;
  std::uint64_t read = 0;
  std::uint64_t written = 0;
  int reads_from = -1;
  const char* detail = "";
  bool stale = false;
  bool synchronises = false;
  bool spurious = false;
  bool culprit = false;
  int thread = 0;
  std::uint64_t time = 0;  // on its own thread's clock
};

constexpr bool is_lifetime(step_kind kind) {
  return kind == step_kind::construct || kind == step_kind::destroy;
}

constexpr bool is_plain_write(step_kind kind) {
  return kind == step_kind::write || is_lifetime(kind);
}

constexpr bool is_atomic_write(step_kind kind) {
  return kind == step_kind::store || kind == step_kind::rmw;
}

}  // namespace fencepost::detail::relacy
