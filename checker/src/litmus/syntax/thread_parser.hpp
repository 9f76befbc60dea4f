// Compiles the C of one thread. The rules are in statements.cpp, expressions.cpp and calls.cpp.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "litmus/syntax/reader.hpp"
#include "litmus/syntax/test.hpp"

namespace fencepost::litmus {

class thread_parser {
 public:
  thread_parser(reader& in, thread& compiled) : in_(in), thread_(compiled) {}

  // From the parameter list to the closing brace.
  void definition();

 private:
  // The jumps that leave a loop, or its current pass, and still lack their targets.
  struct loop {
    value counter = 0;
    int line = 0;
    std::vector<std::size_t> breaks{};
    std::vector<std::size_t> continues{};
  };

  void parameters();
  void statement();
  void block();
  void simple_statement();
  void declaration();
  void condition();
  void if_statement();
  void while_statement();
  void do_statement();
  void for_statement();
  void jump_statement();
  void open_loop();
  void loop_body();
  void close_loop(std::size_t start);

  // Those that return bool tell whether the expression can be assigned to. Its last instruction is
  // then the one that reads it.
  bool expression();
  bool conditional();
  bool binary(int least_precedence);
  bool unary();
  bool postfix();
  bool primary();
  bool name();
  void short_circuit(bool is_and, int precedence);
  instruction begin_assignment(bool assignable, bool keeps_old_value);
  void increment(bool assignable, opcode operation, bool is_postfix);

  void call();
  void compare_exchange_arguments(instruction& cas);
  std::memory_order memory_order(opcode operation);

  // Each returns the instruction's index.
  std::size_t emit(opcode operation, value operand = 0);
  std::size_t emit(const instruction& added);
  void emit_with_number(opcode operation, int number);
  // Makes a jump arrive at the next instruction.
  void land(std::size_t jump);
  value register_named(std::string_view name);
  // Copies the top of the stack to a register that the test cannot name, converting both.
  void emit_keep(std::optional<integer_type> type);
  value kept() { return register_named("kept value"); }

  reader& in_;
  thread& thread_;
  std::set<value> typed_by_initial_state_;
  std::vector<loop> loops_;
  std::vector<std::size_t> returns_;
};

}  // namespace fencepost::litmus
