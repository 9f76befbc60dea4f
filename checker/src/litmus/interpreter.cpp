#include "litmus/interpreter.hpp"

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <fencepost/model.hpp>

namespace fencepost::litmus {
namespace {

// Nested loops over registers alone never reach the checker, and so escape its limits.
constexpr int max_passes = 1'000'000;

typed_value from_bool(bool holds) { return {holds ? 1 : 0}; }

// A location narrower than 64 bits keeps its number, or its address's offset, in the top bits of
// its atomic, whose arithmetic then wraps correctly. The low half is zero for a number, and one
// more than the location's index for an address.
int spare_bits(integer_type type) { return 64 - std::max(type.bits, 8); }

value to_memory(value held, integer_type type) {
  held = converted(held, type);
  if (type.bits == 64) return held;
  if (!is_address(held)) return held << spare_bits(type);
  return (offset_of(held) << spare_bits(type)) + static_cast<value>(location_of(held)) + 1;
}

value from_memory(value stored, integer_type type) {
  if (type.bits == 64) return stored;
  const auto low = static_cast<std::uint32_t>(stored);
  const std::int64_t high = stored >> spare_bits(type);
  return low == 0 ? type.wrap(high) : address_of(low - 1, high);
}

constexpr const char* reserved_number = "a number is in the range that is kept for addresses";

// A 64-bit atomic's arithmetic can make a number that looks like an address.
bool is_stray_address(value held, std::size_t locations) {
  return is_address(held) && location_of(held) >= locations;
}

}  // namespace

// One thread. Its registers and its stack are allocated before its first step.
class interpreter::machine {
 public:
  machine(interpreter& owner, const thread& program, std::span<atomic<value>> memory)
      : owner_(owner), code_(program.code), memory_(memory) {
    // No instruction pushes more than one value, and a statement leaves none behind.
    stack_.reserve(code_.size());
    registers_.reserve(program.registers.size());
    for (const variable& each : program.registers) {
      registers_.push_back({converted(each.initial, each.type()), each.type()});
    }
  }

  void run() {
    while (next_ < code_.size()) {
      now_ = &code_[next_++];
      step();
    }
  }

  value register_value(std::size_t index) const { return registers_[index].value; }

 private:
  struct location {
    atomic<value>& cell;
    integer_type type;
  };

  void step() {
    switch (now_->operation) {
      case opcode::constant:
        return push({now_->operand, now_->type.value_or(integer_type{})});
      case opcode::get:
        return push(registers_[now_->operand]);
      case opcode::set:
        return push(assign(pop()));
      case opcode::drop:
        return stack_.pop_back();
      case opcode::duplicate:
        return push(stack_.back());
      case opcode::jump:
        next_ = now_->operand;
        return;
      case opcode::jump_if_zero:
        if (pop().value == 0) next_ = now_->operand;
        return;
      case opcode::iterate:
        return iterate();
      case opcode::fence:
        fence(now_->order, here());
        return push({});
      case opcode::load_plain:
      case opcode::load:
        return push(read(pop_location()));
      case opcode::strong_cas:
      case opcode::weak_cas:
        return push(from_bool(compare_exchange()));
      case opcode::store_plain:
      case opcode::store:
      case opcode::exchange:
      case opcode::fetch_add:
      case opcode::fetch_sub:
      case opcode::fetch_and:
      case opcode::fetch_or:
      case opcode::fetch_xor: {
        const value operand = pop().value;
        return push(write(pop_location(), operand));
      }
      default: {
        const typed_value right = pop();
        return push(combine(pop(), right));
      }
    }
  }

  void iterate() {
    if (++registers_[now_->operand].value <= owner_.unroll_ && ++passes_ <= max_passes) return;
    if (owner_.cut_line_ == 0 && !detail::is_speculating()) owner_.cut_line_ = now_->line;
    assume(false);
  }

  typed_value assign(typed_value given) {
    if (now_->type) given = {converted(given.value, *now_->type), *now_->type};
    return registers_[now_->operand] = given;
  }

  typed_value decode(value stored, integer_type type) const {
    const value held = from_memory(stored, type);
    if (is_stray_address(held, memory_.size())) require(false, reserved_number);
    return {held, type};
  }

  typed_value read(location source) const {
    const bool is_atomic = now_->operation == opcode::load;
    return decode(
        is_atomic ? source.cell.load(now_->order, here()) : source.cell.load_plain(here()),
        source.type);
  }

  typed_value write(location target, value operand) {
    const opcode operation = now_->operation;
    const bool replaces = operation == opcode::store_plain || operation == opcode::store ||
                          operation == opcode::exchange;
    const value stored = to_memory(replaces ? operand : numeric(operand), target.type);
    return decode(write(target.cell, stored), target.type);
  }

  value write(atomic<value>& target, value operand) {
    switch (now_->operation) {
      case opcode::store_plain:
        target.store_plain(operand, here());
        return operand;
      case opcode::store:
        target.store(operand, now_->order, here());
        return operand;
      case opcode::exchange:
        return target.exchange(operand, now_->order, here());
      case opcode::fetch_add:
        return target.fetch_add(operand, now_->order, here());
      case opcode::fetch_sub:
        return target.fetch_sub(operand, now_->order, here());
      case opcode::fetch_and:
        return target.fetch_and(operand, now_->order, here());
      case opcode::fetch_or:
        return target.fetch_or(operand, now_->order, here());
      default:
        return target.fetch_xor(operand, now_->order, here());
    }
  }

  // An expected value in memory is read plainly before, and written plainly after a failure.
  bool compare_exchange() {
    const value desired = pop().value;
    if (now_->operand != expected_in_memory) {
      typed_value expected = registers_[now_->operand];
      if (try_exchange(pop_location(), expected, desired)) return true;
      assign(expected);
      return false;
    }
    const location holder = pop_location();
    typed_value expected = read(holder);
    if (try_exchange(pop_location(), expected, desired)) return true;
    holder.cell.store_plain(to_memory(expected.value, holder.type), here());
    return false;
  }

  bool try_exchange(location target, typed_value& expected, value desired) {
    value seen = to_memory(expected.value, target.type);
    const bool exchanged = try_exchange(target.cell, seen, to_memory(desired, target.type));
    expected = decode(seen, target.type);
    return exchanged;
  }

  bool try_exchange(atomic<value>& target, value& expected, value desired) {
    const std::memory_order success = now_->order;
    const std::memory_order failure = now_->failure_order;
    return now_->operation == opcode::weak_cas
               ? target.compare_exchange_weak(expected, desired, success, failure, here())
               : target.compare_exchange_strong(expected, desired, success, failure, here());
  }

  // The operations that also apply to addresses, with which tests build address dependencies.
  typed_value combine(typed_value first, typed_value second) const {
    const opcode operation = now_->operation;
    const bool shifts = operation == opcode::shift_left || operation == opcode::shift_right;
    const integer_type type = shifts ? first.type.promoted() : common_type(first.type, second.type);
    value left = converted(first.value, type);
    value right = shifts ? second.value : converted(second.value, type);
    if (operation == opcode::equal) return from_bool(left == right);
    if (operation == opcode::not_equal) return from_bool(left != right);
    if (left == right && (operation == opcode::subtract || operation == opcode::bit_xor)) {
      return {0, type};
    }
    if (operation == opcode::add && is_address(right)) std::swap(left, right);
    if ((operation == opcode::add || operation == opcode::subtract) && is_address(left)) {
      return {address_of(location_of(left), calculate(offset_of(left), numeric(right), type)),
              type};
    }
    const std::int64_t result = type.wrap(calculate(numeric(left), numeric(right), type));
    if (is_address(result)) require(false, reserved_number);
    const bool compares = operation >= opcode::less && operation <= opcode::greater_equal;
    return {result, compares ? integer_type{} : type};
  }

  // Signed arithmetic wraps too, as in herd7.
  std::int64_t calculate(std::int64_t left, std::int64_t right, integer_type type) const {
    const auto a = static_cast<std::uint64_t>(left);
    const auto b = static_cast<std::uint64_t>(right);
    const std::strong_ordering order = type.is_signed ? left <=> right : a <=> b;
    switch (now_->operation) {
      case opcode::add:
        return static_cast<std::int64_t>(a + b);
      case opcode::subtract:
        return static_cast<std::int64_t>(a - b);
      case opcode::multiply:
        return static_cast<std::int64_t>(a * b);
      case opcode::divide:
        return divide(left, right, type);
      case opcode::remainder:
        return static_cast<std::int64_t>(a -
                                         static_cast<std::uint64_t>(divide(left, right, type)) * b);
      case opcode::shift_left:
        return left << shift_count(right, type);
      case opcode::shift_right:
        return type.is_signed ? left >> shift_count(right, type)
                              : static_cast<std::int64_t>(a >> shift_count(right, type));
      case opcode::bit_and:
        return left & right;
      case opcode::bit_or:
        return left | right;
      case opcode::bit_xor:
        return left ^ right;
      case opcode::less:
        return std::is_lt(order) ? 1 : 0;
      case opcode::less_equal:
        return std::is_lteq(order) ? 1 : 0;
      case opcode::greater:
        return std::is_gt(order) ? 1 : 0;
      default:
        return std::is_gteq(order) ? 1 : 0;
    }
  }

  // In the middle of a cycle check() returns, but there is nothing to go on with.
  void require(bool condition, const char* fault) const {
    check(condition, fault, here());
    assume(condition);
  }

  value numeric(value operand) const {
    require(!is_address(operand), "an address is used as a number");
    return operand;
  }

  std::int64_t divide(std::int64_t left, std::int64_t right, integer_type type) const {
    require(right != 0, "division by zero");
    const auto dividend = static_cast<std::uint64_t>(left);
    if (!type.is_signed)
      return static_cast<std::int64_t>(dividend / static_cast<std::uint64_t>(right));
    // The least number divided by -1 would trap.
    return right == -1 ? static_cast<std::int64_t>(-dividend) : left / right;
  }

  std::int64_t shift_count(std::int64_t operand, integer_type shifted) const {
    require(operand >= 0 && operand < shifted.bits, shifted.bits == 64
                                                        ? "a shift count is outside 0 to 63"
                                                        : "a shift count is outside 0 to 31");
    return operand;
  }

  location pop_location() {
    const value address = pop().value;
    require(is_address(address) && offset_of(address) == 0,
            "an access through a value that is not the address of a location");
    const std::size_t index = location_of(address);
    return {memory_[index], owner_.test_.locations[index].type()};
  }

  void push(typed_value pushed) { stack_.push_back(pushed); }

  typed_value pop() {
    const typed_value top = stack_.back();
    stack_.pop_back();
    return top;
  }

  detail::place here() const { return {owner_.file_, static_cast<std::uintptr_t>(now_->line)}; }

  interpreter& owner_;
  std::span<const instruction> code_;
  std::span<atomic<value>> memory_;
  std::vector<typed_value> registers_;
  std::vector<typed_value> stack_;
  const instruction* now_ = nullptr;
  std::size_t next_ = 0;
  int passes_ = 0;
};

void interpreter::run() {
  std::vector<atomic<value>> memory(test_.locations.size());
  for (std::size_t i = 0; i < memory.size(); ++i) {
    const variable& location = test_.locations[i];
    label(&memory[i], location.name);
    const value initial = to_memory(location.initial, location.type());
    if (initial != 0) memory[i].store_plain(initial, {file_, 1});
  }
  std::vector<machine> machines;
  machines.reserve(test_.threads.size());
  for (const thread& each : test_.threads) machines.emplace_back(*this, each, memory);

  parallel_n(static_cast<int>(machines.size()), [&](int index) { machines[index].run(); },
             {file_, 1});

  // One more than needed, as an execution that observes no text has no outcome.
  std::vector<value> values(observed_.size() + 1);
  for (std::size_t i = 0; i < observed_.size(); ++i) {
    const term& each = observed_[i];
    const integer_type type = test_.variable_of(each).type();
    values[i] = each.thread == term::in_memory
                    ? from_memory(memory[each.index].load_plain({file_, 1}), type)
                    : converted(machines[each.thread].register_value(each.index), type);
    if (is_stray_address(values[i], memory.size())) check(false, reserved_number, {file_, 1});
  }
  observe({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(value)});
}

std::vector<value> interpreter::final_values(std::string_view outcome) const {
  std::vector<value> values(observed_.size() + 1);
  outcome.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(value));
  values.pop_back();
  return values;
}

}  // namespace fencepost::litmus
