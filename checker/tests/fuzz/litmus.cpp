// A litmus file is refused at one of its own lines, or gives a test that is safe to interpret. The
// interpreter checks no index, so those are checked here.
#include <algorithm>

#include "litmus/syntax/parser.hpp"
#include "require.hpp"

namespace fencepost::litmus {
namespace {

void check_value(const test& parsed, value held) {
  require(!is_address(held) || location_of(held) < parsed.locations.size(),
          "an address is of a location");
}

struct stack_effect {
  int pops;
  int pushes;
};

stack_effect effect_of(const instruction& step) {
  using enum opcode;
  const opcode is = step.operation;
  if (is == jump || is == iterate) return {0, 0};
  if (is == constant || is == get || is == fence) return {0, 1};
  if (is == drop || is == jump_if_zero) return {1, 0};
  if (is == set || is == load || is == load_plain) return {1, 1};
  if (is == duplicate) return {1, 2};
  if ((is == strong_cas || is == weak_cas) && step.operand == expected_in_memory) return {3, 1};
  return {2, 1};
}

bool names_register(const instruction& step) {
  using enum opcode;
  const opcode is = step.operation;
  if (is == strong_cas || is == weak_cas) return step.operand != expected_in_memory;
  return is == get || is == set || is == iterate;
}

// Follows every path through the code.
void check_thread(const test& parsed, const thread& program) {
  for (const variable& each : program.registers) check_value(parsed, each.initial);
  constexpr int unreached = -1;
  std::vector<int> depth_at(program.code.size() + 1, unreached);
  std::vector<std::size_t> pending;
  const auto reach = [&](std::size_t place, int depth) {
    require(place < depth_at.size(), "a jump stays in the code");
    if (depth_at[place] == unreached) {
      depth_at[place] = depth;
      if (place < program.code.size()) pending.push_back(place);
    }
    require(depth_at[place] == depth, "paths that meet have stacks of one depth");
  };
  for (reach(0, 0); !pending.empty();) {
    const std::size_t place = pending.back();
    pending.pop_back();
    const instruction& step = program.code[place];
    const auto operand = static_cast<std::size_t>(step.operand);
    if (step.operation == opcode::constant) check_value(parsed, step.operand);
    require(!names_register(step) || operand < program.registers.size(), "a register exists");
    const auto [pops, pushes] = effect_of(step);
    require(depth_at[place] >= pops, "the stack holds the operands");
    const int depth = depth_at[place] - pops + pushes;
    const bool always_jumps = step.operation == opcode::jump;
    if (always_jumps || step.operation == opcode::jump_if_zero) reach(operand, depth);
    if (!always_jumps) reach(place + 1, depth);
  }
  require(depth_at.back() <= 0, "a thread leaves nothing on the stack");
}

void check_test(const test& parsed) {
  for (const variable& each : parsed.locations) check_value(parsed, each.initial);
  for (const thread& each : parsed.threads) check_thread(parsed, each);
  std::vector<term> terms = parsed.shown;
  collect_terms(parsed.filter, terms);
  collect_terms(parsed.condition, terms);
  for (const term each : terms) {
    const auto& variables = each.thread == term::in_memory
                                ? parsed.locations
                                : parsed.threads.at(each.thread).registers;
    require(each.index < variables.size(), "the question names a variable");
  }
}

}  // namespace
}  // namespace fencepost::litmus

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    fencepost::litmus::check_test(fencepost::litmus::parse({data, size}));
  } catch (const fencepost::litmus::bad_test& error) {
    const auto breaks =
        std::count_if(data, data + size, [](char c) { return c == '\n' || c == '\r'; });
    require(error.line() >= 1 && error.line() <= breaks + 1, "an error names a line of the file");
  }
  return 0;
}
