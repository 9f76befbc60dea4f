#include <string>

#include <fmt/format.h>

#include "litmus/syntax/thread_parser.hpp"

namespace fencepost::litmus {

void thread_parser::definition() {
  for (std::size_t i = 0; i < thread_.registers.size(); ++i) {
    if (thread_.registers[i].declared) typed_by_initial_state_.insert(static_cast<value>(i));
  }
  parameters();
  block();
  for (const std::size_t jump : returns_) land(jump);
}

// A parameter is a register that holds the address of the location with its name.
void thread_parser::parameters() {
  in_.expect("(");
  if (in_.peek(1).text == ")") in_.accept("void");
  if (in_.accept(")")) return;
  do {
    const written_type type = in_.pointers(in_.specifiers());
    const std::string_view parameter = in_.word("a parameter");
    if (in_.at("*") || in_.peek().type == token::kind::word) {
      in_.fail(fmt::format("unknown type '{:.40}'", parameter));
    }
    const value index = register_named(parameter);
    const std::size_t location = in_.declare(in_.parsed().locations, parameter);
    thread_.registers[index].initial = address_of(location);
    std::optional<integer_type>& declared = in_.parsed().locations[location].declared;
    if (!declared) declared = type.integer_behind(1);
  } while (in_.accept(","));
  in_.expect(")");
}

void thread_parser::block() {
  in_.expect("{");
  while (!in_.at("}") && !in_.at_end()) statement();
  in_.expect("}");
}

void thread_parser::statement() {
  const reader::nesting level(in_);
  if (in_.at("{")) {
    block();
  } else if (in_.accept("if")) {
    if_statement();
  } else if (in_.accept("while")) {
    while_statement();
  } else if (in_.accept("do")) {
    do_statement();
  } else if (in_.accept("for")) {
    for_statement();
  } else if (in_.at("break") || in_.at("continue") || in_.at("return")) {
    jump_statement();
  } else if (in_.at("goto") || in_.at("switch") || in_.at("else")) {
    in_.fail(fmt::format("'{}' is not supported here", in_.peek().text));
  } else {
    simple_statement();
  }
}

void thread_parser::simple_statement() {
  if (in_.at_type()) {
    declaration();
  } else if (!in_.at(";")) {
    expression();
    emit(opcode::drop);
  }
  in_.expect(";");
}

// As in herd7, blocks open no scope: a register lasts to the end, where the condition can see it.
void thread_parser::declaration() {
  const written_type base = in_.specifiers();
  do {
    const written_type type = in_.pointers(in_.at_type() ? in_.specifiers() : base);
    const value declared = register_named(in_.word("a register"));
    if (!typed_by_initial_state_.contains(declared)) {
      thread_.registers[declared].declared = type.integer_behind(0);
    }
    if (in_.at("[")) in_.fail("arrays are not supported");
    if (!in_.accept("=")) continue;
    expression();
    emit(opcode::set, declared);
    emit(opcode::drop);
  } while (in_.accept(","));
}

void thread_parser::condition() {
  in_.expect("(");
  expression();
  in_.expect(")");
}

void thread_parser::if_statement() {
  condition();
  const std::size_t when_false = emit(opcode::jump_if_zero);
  statement();
  if (!in_.accept("else")) {
    land(when_false);
    return;
  }
  const std::size_t past_else = emit(opcode::jump);
  land(when_false);
  statement();
  land(past_else);
}

void thread_parser::while_statement() {
  open_loop();
  const std::size_t start = thread_.code.size();
  condition();
  loops_.back().breaks.push_back(emit(opcode::jump_if_zero));
  loop_body();
  close_loop(start);
}

void thread_parser::do_statement() {
  open_loop();
  const std::size_t start = thread_.code.size();
  loop_body();
  in_.expect("while");
  condition();
  in_.expect(";");
  loops_.back().breaks.push_back(emit(opcode::jump_if_zero));
  close_loop(start);
}

// The step is compiled where it is written, before the body, and jumped around.
void thread_parser::for_statement() {
  in_.expect("(");
  simple_statement();
  open_loop();
  const std::size_t start = thread_.code.size();
  if (!in_.at(";")) {
    expression();
    loops_.back().breaks.push_back(emit(opcode::jump_if_zero));
  }
  in_.expect(";");
  const std::size_t to_body = emit(opcode::jump);
  if (!in_.at(")")) {
    expression();
    emit(opcode::drop);
  }
  in_.expect(")");
  emit(opcode::jump, static_cast<value>(start));
  land(to_body);
  loop_body();
  close_loop(to_body + 1);
}

void thread_parser::jump_statement() {
  if (in_.accept("return")) {
    if (!in_.at(";")) {
      expression();
      emit(opcode::drop);
    }
    returns_.push_back(emit(opcode::jump));
  } else if (loops_.empty()) {
    in_.fail(fmt::format("'{}' is outside a loop", in_.peek().text));
  } else {
    (in_.take().text == "break" ? loops_.back().breaks : loops_.back().continues)
        .push_back(emit(opcode::jump));
  }
  in_.expect(";");
}

void thread_parser::open_loop() {
  // The space keeps the counter's name apart from those in the file.
  const value counter = register_named(fmt::format("loop {}", loops_.size()));
  emit(opcode::constant, 0);
  emit(opcode::set, counter);
  emit(opcode::drop);
  loops_.push_back({counter, in_.line()});
}

void thread_parser::loop_body() {
  emit({opcode::iterate, loops_.back().line, loops_.back().counter});
  statement();
  for (const std::size_t jump : loops_.back().continues) land(jump);
}

void thread_parser::close_loop(std::size_t start) {
  emit(opcode::jump, static_cast<value>(start));
  for (const std::size_t jump : loops_.back().breaks) land(jump);
  loops_.pop_back();
}

std::size_t thread_parser::emit(opcode operation, value operand) {
  instruction made{operation, in_.line(), operand};
  if (operation == opcode::set) made.type = thread_.registers[operand].type();
  return emit(made);
}

void thread_parser::emit_keep(std::optional<integer_type> type) {
  emit({.operation = opcode::set, .line = in_.line(), .operand = kept(), .type = type});
}

std::size_t thread_parser::emit(const instruction& added) {
  thread_.code.push_back(added);
  return thread_.code.size() - 1;
}

void thread_parser::emit_with_number(opcode operation, int number) {
  emit(opcode::constant, number);
  emit(operation);
}

void thread_parser::land(std::size_t jump) {
  thread_.code[jump].operand = static_cast<value>(thread_.code.size());
}

value thread_parser::register_named(std::string_view name) {
  return static_cast<value>(in_.declare(thread_.registers, name));
}

}  // namespace fencepost::litmus
