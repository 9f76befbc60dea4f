#include "litmus/interpreter.hpp"

#include <cstddef>
#include <cstdint>
#include <utility>

#include <fencepost/model.hpp>

namespace fencepost::litmus {
namespace {

// Nested loops over registers alone never reach the checker, and so escape its limits.
constexpr int max_passes = 1'000'000;

value from_bool(bool holds) { return from_number(holds ? 1 : 0); }

}  // namespace

// One thread. Its registers and its stack are allocated before its first step.
class interpreter::machine {
 public:
  machine(interpreter& owner, const thread& program, std::span<atomic<value>> memory)
      : owner_(owner), code_(program.code), memory_(memory) {
    // No instruction pushes more than one value, and a statement leaves none behind.
    stack_.reserve(code_.size());
    registers_.reserve(program.registers.size());
    for (const variable& each : program.registers) registers_.push_back(each.initial);
  }

  void run() {
    while (next_ < code_.size()) {
      now_ = &code_[next_++];
      step();
    }
  }

  value register_value(std::size_t index) const { return registers_[index]; }

 private:
  void step() {
    switch (now_->operation) {
      case opcode::constant:
        return push(now_->operand);
      case opcode::get:
        return push(registers_[now_->operand]);
      case opcode::set:
        registers_[now_->operand] = stack_.back();
        return;
      case opcode::drop:
        return stack_.pop_back();
      case opcode::duplicate:
        return push(stack_.back());
      case opcode::jump:
        next_ = now_->operand;
        return;
      case opcode::jump_if_zero:
        if (pop() == 0) next_ = now_->operand;
        return;
      case opcode::iterate:
        return iterate();
      case opcode::fence:
        fence(now_->order, here());
        return push(0);
      case opcode::load_plain:
        return push(pop_location().load_plain(here()));
      case opcode::load:
        return push(pop_location().load(now_->order, here()));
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
        const value operand = pop();
        return push(write(pop_location(), operand));
      }
      default: {
        const value right = pop();
        return push(combine(pop(), right));
      }
    }
  }

  void iterate() {
    if (++registers_[now_->operand] <= owner_.unroll_ && ++passes_ <= max_passes) return;
    if (owner_.cut_line_ == 0 && !detail::is_speculating()) owner_.cut_line_ = now_->line;
    assume(false);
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
        return target.fetch_add(numeric(operand), now_->order, here());
      case opcode::fetch_sub:
        return target.fetch_sub(numeric(operand), now_->order, here());
      case opcode::fetch_and:
        return target.fetch_and(numeric(operand), now_->order, here());
      case opcode::fetch_or:
        return target.fetch_or(numeric(operand), now_->order, here());
      default:
        return target.fetch_xor(numeric(operand), now_->order, here());
    }
  }

  // An expected value in memory is read plainly before, and written plainly after a failure.
  bool compare_exchange() {
    const value desired = pop();
    if (now_->operand != expected_in_memory) {
      return try_exchange(pop_location(), registers_[now_->operand], desired);
    }
    atomic<value>& holder = pop_location();
    value expected = holder.load_plain(here());
    if (try_exchange(pop_location(), expected, desired)) return true;
    holder.store_plain(expected, here());
    return false;
  }

  bool try_exchange(atomic<value>& target, value& expected, value desired) {
    const std::memory_order success = now_->order;
    const std::memory_order failure = now_->failure_order;
    return now_->operation == opcode::weak_cas
               ? target.compare_exchange_weak(expected, desired, success, failure, here())
               : target.compare_exchange_strong(expected, desired, success, failure, here());
  }

  // The operations that also apply to addresses, with which tests build address dependencies.
  value combine(value left, value right) const {
    const opcode operation = now_->operation;
    if (operation == opcode::equal) return from_bool(left == right);
    if (operation == opcode::not_equal) return from_bool(left != right);
    if (left == right && (operation == opcode::subtract || operation == opcode::bit_xor)) return 0;
    if (operation == opcode::add && is_address(right)) std::swap(left, right);
    const bool offsets = operation == opcode::add || operation == opcode::subtract;
    const value base = offsets && is_address(left) ? address_of(location_of(left)) : 0;
    return from_number(calculate(number_of(numeric(left - base)), number_of(numeric(right)))) +
           base;
  }

  std::int64_t calculate(std::int64_t left, std::int64_t right) const {
    switch (now_->operation) {
      case opcode::add:
        return left + right;
      case opcode::subtract:
        return left - right;
      case opcode::multiply:
        return left * right;
      case opcode::divide:
        return left / divisor(right);
      case opcode::remainder:
        return left % divisor(right);
      case opcode::shift_left:
        return left << shift_count(right);
      case opcode::shift_right:
        return left >> shift_count(right);
      case opcode::bit_and:
        return left & right;
      case opcode::bit_or:
        return left | right;
      case opcode::bit_xor:
        return left ^ right;
      case opcode::less:
        return left < right ? 1 : 0;
      case opcode::less_equal:
        return left <= right ? 1 : 0;
      case opcode::greater:
        return left > right ? 1 : 0;
      default:
        return left >= right ? 1 : 0;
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

  std::int64_t divisor(std::int64_t operand) const {
    require(operand != 0, "division by zero");
    return operand;
  }

  std::int64_t shift_count(std::int64_t operand) const {
    require(operand >= 0 && operand < 32, "a shift count is outside 0 to 31");
    return operand;
  }

  atomic<value>& pop_location() {
    const value address = pop();
    require(is_address(address) && number_of(address) == 0,
            "an access through a value that is not the address of a location");
    return memory_[location_of(address)];
  }

  void push(value pushed) { stack_.push_back(pushed); }

  value pop() {
    const value top = stack_.back();
    stack_.pop_back();
    return top;
  }

  detail::place here() const { return {owner_.file_, static_cast<std::uintptr_t>(now_->line)}; }

  interpreter& owner_;
  std::span<const instruction> code_;
  std::span<atomic<value>> memory_;
  std::vector<value> registers_;
  std::vector<value> stack_;
  const instruction* now_ = nullptr;
  std::size_t next_ = 0;
  int passes_ = 0;
};

void interpreter::run() {
  std::vector<atomic<value>> memory(test_.locations.size());
  for (std::size_t i = 0; i < memory.size(); ++i) {
    const variable& location = test_.locations[i];
    label(&memory[i], location.name);
    if (location.initial != 0) memory[i].store_plain(location.initial, {file_, 1});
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
    values[i] = each.thread == term::in_memory ? memory[each.index].load_plain({file_, 1})
                                               : machines[each.thread].register_value(each.index);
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
