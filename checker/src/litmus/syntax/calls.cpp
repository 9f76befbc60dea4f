#include <array>
#include <utility>

#include <fmt/format.h>

#include "litmus/syntax/thread_parser.hpp"

namespace fencepost::litmus {
namespace {

// What a call takes before its memory orders.
enum class arguments : std::uint8_t {
  none,
  object,
  object_and_value,
  flag_to_set,
  flag_to_clear,
  compare_exchange,
};

// `optional` calls are seq_cst, and have a twin ending in _explicit that takes the orders.
enum class ordering : std::uint8_t { optional, required, absent };

struct known_call {
  std::string_view name;
  opcode operation;
  arguments takes;
  ordering orders = ordering::optional;
};

constexpr std::array<known_call, 15> known_calls{{
    {"atomic_load", opcode::load, arguments::object},
    {"atomic_store", opcode::store, arguments::object_and_value},
    {"atomic_exchange", opcode::exchange, arguments::object_and_value},
    {"atomic_fetch_add", opcode::fetch_add, arguments::object_and_value},
    {"atomic_fetch_sub", opcode::fetch_sub, arguments::object_and_value},
    {"atomic_fetch_and", opcode::fetch_and, arguments::object_and_value},
    {"atomic_fetch_or", opcode::fetch_or, arguments::object_and_value},
    {"atomic_fetch_xor", opcode::fetch_xor, arguments::object_and_value},
    {"atomic_compare_exchange_strong", opcode::strong_cas, arguments::compare_exchange},
    {"atomic_compare_exchange_weak", opcode::weak_cas, arguments::compare_exchange},
    {"atomic_flag_test_and_set", opcode::exchange, arguments::flag_to_set},
    {"atomic_flag_clear", opcode::store, arguments::flag_to_clear},
    {"atomic_init", opcode::store_plain, arguments::object_and_value, ordering::absent},
    {"atomic_thread_fence", opcode::fence, arguments::none, ordering::required},
    // It orders nothing between threads.
    {"atomic_signal_fence", opcode::constant, arguments::none, ordering::required},
}};

constexpr std::array<std::pair<std::string_view, std::memory_order>, 6> order_names{{
    {"memory_order_relaxed", std::memory_order_relaxed},
    {"memory_order_consume", std::memory_order_acquire},
    {"memory_order_acquire", std::memory_order_acquire},
    {"memory_order_release", std::memory_order_release},
    {"memory_order_acq_rel", std::memory_order_acq_rel},
    {"memory_order_seq_cst", std::memory_order_seq_cst},
}};

const known_call* find_call(std::string_view name) {
  for (const known_call& each : known_calls) {
    if (!name.starts_with(each.name)) continue;
    const std::string_view suffix = name.substr(each.name.size());
    if (suffix.empty() || (suffix == "_explicit" && each.orders == ordering::optional))
      return &each;
  }
  return nullptr;
}

bool allows(opcode operation, std::memory_order order) {
  if (operation != opcode::load && operation != opcode::store) return true;
  const auto other_half =
      operation == opcode::load ? std::memory_order_release : std::memory_order_acquire;
  return order != other_half && order != std::memory_order_acq_rel;
}

}  // namespace

void thread_parser::call() {
  const token& callee = in_.peek();
  const known_call* known = find_call(callee.text);
  if (known == nullptr) in_.fail(fmt::format("unknown call '{:.60}'", callee.text));
  in_.take();
  in_.expect("(");

  instruction made{known->operation, callee.line};
  if (known->takes != arguments::none) expression();
  if (known->takes == arguments::object_and_value) {
    in_.expect(",");
    expression();
  }
  if (known->takes == arguments::flag_to_set) emit(opcode::constant, 1);
  if (known->takes == arguments::flag_to_clear) emit(opcode::constant, 0);
  if (known->takes == arguments::compare_exchange) compare_exchange_arguments(made);

  if (known->orders == ordering::required || callee.text != known->name) {
    if (known->takes != arguments::none) in_.expect(",");
    made.order = memory_order(known->operation);
    if (known->takes == arguments::compare_exchange) {
      in_.expect(",");
      made.failure_order = memory_order(opcode::load);
    }
  }
  in_.expect(")");
  emit(made);
}

void thread_parser::compare_exchange_arguments(instruction& cas) {
  in_.expect(",");
  if (in_.accept("&")) {
    cas.operand = register_named(in_.word("a register"));
    cas.type = thread_.registers[cas.operand].type();
  } else {
    cas.operand = expected_in_memory;
    expression();
  }
  in_.expect(",");
  expression();
}

std::memory_order thread_parser::memory_order(opcode operation) {
  for (const auto& [text, order] : order_names) {
    if (!in_.at(text)) continue;
    if (!allows(operation, order)) {
      in_.fail(fmt::format("{} cannot be {}",
                           operation == opcode::load ? "a load or a failed CAS" : "a store", text));
    }
    in_.take();
    return order;
  }
  in_.fail_expecting("a memory order");
}

}  // namespace fencepost::litmus
