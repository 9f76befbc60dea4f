#include <array>

#include <fmt/format.h>

#include "litmus/syntax/thread_parser.hpp"

namespace fencepost::litmus {
namespace {

struct binary_operator {
  std::string_view symbol;
  int precedence;
  opcode operation;
};

constexpr std::array<binary_operator, 18> binary_operators{{
    {"||", 1, opcode::jump_if_zero},
    {"&&", 2, opcode::jump_if_zero},
    {"|", 3, opcode::bit_or},
    {"^", 4, opcode::bit_xor},
    {"&", 5, opcode::bit_and},
    {"==", 6, opcode::equal},
    {"!=", 6, opcode::not_equal},
    {"<", 7, opcode::less},
    {"<=", 7, opcode::less_equal},
    {">", 7, opcode::greater},
    {">=", 7, opcode::greater_equal},
    {"<<", 8, opcode::shift_left},
    {">>", 8, opcode::shift_right},
    {"+", 9, opcode::add},
    {"-", 9, opcode::subtract},
    {"*", 10, opcode::multiply},
    {"/", 10, opcode::divide},
    {"%", 10, opcode::remainder},
}};

const binary_operator* find_operator(std::string_view symbol) {
  for (const binary_operator& each : binary_operators) {
    if (each.symbol == symbol) return &each;
  }
  return nullptr;
}

// The + of +=. Comparisons never get here, as binary() has taken them.
const binary_operator* find_compound_operator(std::string_view symbol) {
  return symbol.ends_with('=') ? find_operator(symbol.substr(0, symbol.size() - 1)) : nullptr;
}

opcode step_of(std::string_view symbol) { return symbol == "++" ? opcode::add : opcode::subtract; }

}  // namespace

bool thread_parser::expression() {
  const reader::nesting level(in_);
  const bool assignable = conditional();
  const binary_operator* compound = find_compound_operator(in_.peek().text);
  if (compound == nullptr && !in_.at("=")) return assignable;
  in_.take();
  const instruction write = begin_assignment(assignable, compound != nullptr);
  expression();
  if (compound != nullptr) emit(compound->operation);
  emit(write);
  return false;
}

// Turns the read that was just compiled into the target of a write, and returns that write.
instruction thread_parser::begin_assignment(bool assignable, bool keeps_old_value) {
  if (!assignable) in_.fail("only a register or *pointer can be assigned to");
  const instruction read = thread_.code.back();
  const bool in_memory = read.operation == opcode::load_plain;
  thread_.code.pop_back();
  if (keeps_old_value) {
    if (in_memory) emit(opcode::duplicate);
    emit(read);
  }
  instruction write{in_memory ? opcode::store_plain : opcode::set, read.line, read.operand};
  if (!in_memory) write.type = thread_.registers[read.operand].type();
  return write;
}

void thread_parser::increment(bool assignable, opcode operation, bool is_postfix) {
  const instruction write = begin_assignment(assignable, true);
  if (is_postfix) emit_keep(std::nullopt);
  emit_with_number(operation, 1);
  emit(write);
  if (!is_postfix) return;
  emit(opcode::drop);
  emit(opcode::get, kept());
}

bool thread_parser::conditional() {
  const bool assignable = binary(1);
  if (!in_.accept("?")) return assignable;
  const std::size_t when_false = emit(opcode::jump_if_zero);
  expression();
  in_.expect(":");
  const std::size_t past_else = emit(opcode::jump);
  land(when_false);
  expression();
  land(past_else);
  return false;
}

bool thread_parser::binary(int least_precedence) {
  bool assignable = unary();
  for (;;) {
    const binary_operator* next = find_operator(in_.peek().text);
    if (next == nullptr || next->precedence < least_precedence) return assignable;
    in_.take();
    assignable = false;
    if (next->operation == opcode::jump_if_zero) {
      short_circuit(next->symbol == "&&", next->precedence);
    } else {
      binary(next->precedence + 1);
      emit(next->operation);
    }
  }
}

void thread_parser::short_circuit(bool is_and, int precedence) {
  if (!is_and) emit_with_number(opcode::equal, 0);
  const std::size_t when_decided = emit(opcode::jump_if_zero);
  binary(precedence + 1);
  emit_with_number(opcode::not_equal, 0);
  const std::size_t past_constant = emit(opcode::jump);
  land(when_decided);
  emit(opcode::constant, is_and ? 0 : 1);
  land(past_constant);
}

bool thread_parser::unary() {
  if (in_.at("&")) in_.fail("'&' can only name the register that holds a CAS's expected value");
  const bool is_cast = in_.at("(") && in_.at_type(1);
  const bool is_prefix = in_.at("*") || in_.at("-") || in_.at("+") || in_.at("!") || in_.at("~") ||
                         in_.at("++") || in_.at("--");
  if (!is_cast && !is_prefix) return postfix();

  const reader::nesting level(in_);
  const std::string_view symbol = in_.take().text;
  std::optional<integer_type> cast;
  if (is_cast) {
    if (!in_.at_type()) in_.take();  // an unknown name, alone
    cast = in_.pointers(in_.specifiers()).integer_behind(0);
    in_.expect(")");
  }
  const bool assignable = unary();
  if (cast) emit_keep(cast);
  if (symbol == "*") emit(opcode::load_plain);
  if (symbol == "-") emit_with_number(opcode::multiply, -1);
  if (symbol == "!") emit_with_number(opcode::equal, 0);
  if (symbol == "~") emit_with_number(opcode::bit_xor, -1);
  if (symbol == "++" || symbol == "--") increment(assignable, step_of(symbol), false);
  return symbol == "*";
}

bool thread_parser::postfix() {
  const bool assignable = primary();
  if (in_.at("[")) in_.fail("arrays are not supported");
  if (!in_.at("++") && !in_.at("--")) return assignable;
  increment(assignable, step_of(in_.take().text), true);
  return false;
}

bool thread_parser::primary() {
  if (in_.accept("(")) {
    const bool assignable = expression();
    in_.expect(")");
    return assignable;
  }
  if (in_.peek().type == token::kind::number) {
    const auto [number, type] = in_.number();
    emit({.operation = opcode::constant, .line = in_.line(), .operand = number, .type = type});
    return false;
  }
  if (in_.at("true") || in_.at("false") || in_.at("NULL")) {
    emit(opcode::constant, in_.constant());
    return false;
  }
  if (in_.peek().type != token::kind::word) in_.fail_expecting("an expression");
  if (in_.peek(1).text != "(") return name();
  call();
  return false;
}

// As in herd7, a register needs no declaration and starts as zero.
bool thread_parser::name() {
  const std::string_view text = in_.peek().text;
  const bool assigned = in_.peek(1).text == "=" && in_.last_taken().text != "*";
  if (!assigned && !find_variable(thread_.registers, text) &&
      find_variable(in_.parsed().locations, text)) {
    in_.fail(fmt::format("the location '{:.40}' is not a parameter of this thread", text));
  }
  in_.take();
  emit(opcode::get, register_named(text));
  return true;
}

}  // namespace fencepost::litmus
