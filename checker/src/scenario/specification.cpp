// What makes a specification, a scenario or a search's options usable.
#include "scenario/specification.hpp"

#include <fmt/format.h>

#include <set>
#include <stdexcept>

#include <fencepost/scenario/search.hpp>

namespace fencepost {
namespace {

using sharing = scenario_operation::sharing;

template <class... Values>
void demand(bool holds, fmt::format_string<Values...> format, Values&&... values) {
  if (holds) return;
  throw std::invalid_argument("scenario: " + fmt::format(format, std::forward<Values>(values)...));
}

void require_drawable_operation(const scenario_operation& operation) {
  demand(operation.frequency >= 1, "the weight of {} must be at least 1", operation.name);
  for (const one_of& argument : operation.arguments) {
    demand(!argument.values.empty(), "an argument of {} has no values", operation.name);
  }
}

}  // namespace

one_of between(int first, int last) {
  const std::int64_t count = std::int64_t{last} - first + 1;
  demand(count >= 1 && count <= 65'536, "between({}, {}) must hold from 1 to 65,536 values", first,
         last);
  std::vector<int> values(count, first);
  for (int offset = 0; offset < count; ++offset) values[offset] += offset;
  return one_of(std::move(values));
}

std::size_t scenario::size() const {
  std::size_t calls = setup.size() + teardown.size();
  for (const std::vector<call>& thread : threads) calls += thread.size();
  return calls;
}

const scenario_operation& any_specification::find(const std::string& name) const {
  for (const scenario_operation& operation : operations) {
    if (operation.name == name) return operation;
  }
  throw std::invalid_argument(fmt::format("scenario: {} has no operation {}", expression, name));
}

namespace detail {

void require_drawable(const any_specification& spec, const scenario_shape& shape) {
  std::set<std::string> names;
  bool shared = false;
  for (const scenario_operation& operation : spec.operations) {
    demand(names.insert(operation.name).second, "two operations are named {}", operation.name);
    require_drawable_operation(operation);
    shared = shared || operation.allowed == sharing::any_thread;
  }
  demand(shared, "{} has no operation that any thread may call", spec.expression);
  demand(shape.setup_calls >= 0 && shape.teardown_calls >= 0,
         ".setup_calls and .teardown_calls must not be negative");
  demand(shape.threads >= 2 && shape.threads <= max_threads, ".threads must be from 2 to {}",
         max_threads);
  demand(shape.parallel_calls >= 2, ".parallel_calls must be at least 2");
  demand(std::int64_t{shape.setup_calls} + shape.parallel_calls + shape.teardown_calls <=
             std::int64_t{scenario::max_calls},
         "a shape may have at most {} calls", scenario::max_calls);
}

void require_usable(const scenario_options& options, int cases) {
  demand(cases >= 1, "the number of cases must be at least 1");
  demand(options.time_limit >= 0, ".time_limit must not be negative");
  demand(!options.model.expect.kind && options.model.expect.unknown.empty(),
         ".expect has no meaning here; look at the result's failure instead");
  demand(options.model.engines.rc11, ".engines must include rc11");
  demand(options.model.memory_model.unknown.empty(), ".memory_model is {}; use rc11-lb or rc11",
         options.model.memory_model.unknown);
}

std::vector<planned_call> plan(const any_specification& spec, const scenario& calls) {
  demand(calls.size() <= scenario::max_calls, "it has {} calls, and may have at most {}",
         calls.size(), scenario::max_calls);
  std::vector<planned_call> planned;
  planned.reserve(calls.size());
  int privileged = 0;
  const auto add = [&](const std::vector<call>& part, int thread) {
    for (const call& each : part) {
      const scenario_operation& operation = spec.find(each.operation);
      demand(each.arguments.size() == operation.arguments.size(),
             "{} is given {} arguments, and takes {}", each.operation, each.arguments.size(),
             operation.arguments.size());
      if (thread != 0 && operation.allowed != sharing::any_thread) {
        demand(operation.allowed != sharing::quiescent,
               "thread {} calls {}, which is for the setup and the teardown", thread,
               each.operation);
        demand(privileged == 0 || privileged == thread,
               "thread {} calls {}, but thread {} has the one_thread operations", thread,
               each.operation, privileged);
        privileged = thread;
      }
      planned.push_back({&operation, &each, {thread, static_cast<int>(planned.size())}});
    }
  };
  add(calls.setup, 0);
  int thread = 0;
  for (const std::vector<call>& part : calls.threads) add(part, ++thread);
  add(calls.teardown, 0);
  return planned;
}

}  // namespace detail
}  // namespace fencepost
