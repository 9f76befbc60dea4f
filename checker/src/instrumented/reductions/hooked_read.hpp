// An atomic read or update as the code that calls its hook sees it.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include <fencepost/checked/operation.hpp>

#include "instrumented/reductions/foresight.hpp"

namespace fencepost::detail::instrumented {

struct hooked_read {
  bool compares() const {
    return op.kind == atomic_kind::strong_cas || op.kind == atomic_kind::weak_cas;
  }

  // Whether, having read this, it leaves the location as it was, and would do so again.
  bool is_idle_on(std::uint64_t value) const {
    if (op.kind == atomic_kind::load) return true;
    if (compares()) return value != op.expected;
    return modified(op.kind, op.type, value, op.operand) == value;
  }

  platform::hook_reply reply_to(atomic_outcome outcome) const {
    if (is_on_seam) return {{outcome.value, outcome.wrote ? 1U : 0U}};
    if (expected_at == nullptr) {
      return {.result = {outcome.value, 0},
              .fails_on_a_match = compares() && !outcome.wrote && outcome.value == op.expected};
    }
    if (outcome.wrote) return {{1, 0}};
    return {{0, 0}, {reinterpret_cast<std::uintptr_t>(expected_at), op.type.size}, outcome.value};
  }

  // Whether the thread comes to this very call, with the arguments that the sanitizer's hooks take.
  bool is_repeated_by(const outlook& next, std::uintptr_t return_address) const {
    const auto address = reinterpret_cast<std::uintptr_t>(op.address);
    const auto order = static_cast<std::uint64_t>(op.order.order);
    std::array<std::uint64_t, 6> arguments{address, op.operand, order};
    if (op.kind == atomic_kind::load) arguments = {address, order};
    if (compares()) {
      const auto failure = static_cast<std::uint64_t>(op.failure->order);
      const std::uint64_t is_weak = op.kind == atomic_kind::weak_cas ? 1 : 0;
      arguments = {address, op.expected, op.operand, order, failure, is_weak};
      if (expected_at != nullptr) {
        arguments.back() =
            std::exchange(arguments[1], reinterpret_cast<std::uintptr_t>(expected_at));
      }
    }
    return next.return_address == return_address && next.arguments == arguments;
  }

  const atomic_op& op;
  const void* expected_at;  // for a CAS that returns whether it wrote
  bool is_on_seam;
};

}  // namespace fencepost::detail::instrumented
