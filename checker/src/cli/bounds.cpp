#include "cli/bounds.hpp"

#include <limits>
#include <utility>

#include <fmt/format.h>

#include "support/invocation.hpp"

namespace fencepost::cli {
namespace {

constexpr int not_given = -1;
constexpr int kibibyte = 1024;

constinit int given_steps = not_given;
constinit int given_spurious = not_given;
constinit int given_stack = not_given;

parameter bound(const char* name, const char* value_name, const char* help, int least, int most,
                int& target) {
  parameter made = number(name, value_name, help, least, most, target);
  made.accept = [name, &target, accept = std::move(made.accept)](const std::string& value) {
    accept(value);
    detail::this_invocation().bounds += fmt::format(" {} {}", name, target);
  };
  return made;
}

}  // namespace

std::vector<parameter> bounds_parameters() {
  constexpr int unbounded = std::numeric_limits<int>::max();
  return {bound("--max-steps", "N", "Steps of each thread, in place of .max_steps", 1, unbounded,
                given_steps),
          bound("--spurious", "N", "Spurious failures of each thread, in place of .spurious", 0,
                unbounded, given_spurious),
          bound("--stack-size", "KIB", "Each thread's stack, in place of .stack_size", 4,
                256 * kibibyte, given_stack)};
}

void apply_given_bounds(model_options& options) {
  if (given_steps != not_given) options.max_steps = given_steps;
  if (given_spurious != not_given) options.spurious = given_spurious;
  if (given_stack != not_given) options.stack_size = std::size_t{kibibyte} * given_stack;
}

}  // namespace fencepost::cli
