#include "program.hpp"

#include <array>
#include <cstddef>
#include <ostream>
#include <string_view>

#include <fencepost/vocabulary.hpp>

namespace fencepost::oracle {
namespace {

constexpr std::array<std::string_view, 23> action_names{
    "load",           "store",       "exchange",   "fetch_add", "strong_cas",    "weak_cas",
    "plain_load",     "plain_store", "fence",      "spin_load", "spin_exchange", "spin_cas",
    "wait",           "notify_one",  "notify_all", "lock",      "try_lock",      "unlock",
    "condition_wait", "signal_one",  "signal_all", "choose",    "discard"};

constexpr std::array load_orders{std::memory_order_relaxed, std::memory_order_acquire,
                                 std::memory_order_seq_cst};
constexpr std::array store_orders{std::memory_order_relaxed, std::memory_order_release,
                                  std::memory_order_seq_cst};
constexpr std::array all_orders{std::memory_order_relaxed, std::memory_order_acquire,
                                std::memory_order_release, std::memory_order_acq_rel,
                                std::memory_order_seq_cst};

void print(std::ostream& out, const operation& op) {
  using enum action;
  if (op.when != guard::always) out << (op.when == guard::if_zero ? "if (!r) " : "if (r) ");
  out << action_names[static_cast<std::size_t>(op.kind)];
  if (op.kind != fence && op.kind < choose)
    out << (uses_mutex(op.kind) ? " m" : " x") << op.location;
  if (has_failure_order(op.kind) || op.kind == spin_load || op.kind == wait) {
    out << " old=" << op.expected;
  }
  const bool updates = legal_orders(op.kind).size() == all_orders.size();
  if (updates || op.kind == store || op.kind == plain_store) out << ' ' << op.operand;
  if (!legal_orders(op.kind).empty()) out << ' ' << to_string(op.order);
  if (has_failure_order(op.kind)) out << '/' << to_string(op.failure_order);
}

}  // namespace

bool program::contains(action kind) const {
  for (const phase& scripts : phases) {
    for (const script& steps : scripts) {
      for (const operation& op : steps) {
        if (op.kind == kind) return true;
      }
    }
  }
  return false;
}

std::span<const std::memory_order> legal_orders(action kind) {
  using enum action;
  if (kind == load || kind == spin_load || kind == wait) return load_orders;
  if (kind == store) return store_orders;
  if (kind == fence) return std::span(all_orders).subspan(1);
  if (kind == exchange || kind == fetch_add || kind == spin_exchange || has_failure_order(kind)) {
    return all_orders;
  }
  return {};
}

bool has_failure_order(action kind) {
  return kind == action::strong_cas || kind == action::weak_cas || kind == action::spin_cas;
}

std::string log_text(std::span<const int> values) {
  std::string text = "[";
  for (const int value : values) {
    if (text.size() > 1) text += ',';
    text += std::to_string(value);
  }
  return text + ']';
}

std::ostream& operator<<(std::ostream& out, const program& shown) {
  out << "spurious = " << shown.spurious << '\n';
  for (const phase& scripts : shown.phases) {
    out << (scripts.size() == 1 ? "main" : "parallel") << '\n';
    for (const script& steps : scripts) {
      out << "  {";
      for (const operation& op : steps) {
        print(out << ' ', op);
        out << ';';
      }
      out << " }\n";
    }
  }
  return out;
}

}  // namespace fencepost::oracle
