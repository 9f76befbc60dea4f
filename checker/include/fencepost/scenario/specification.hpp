// What may be called on a concurrent type, and which results are right. It needs no rapidcheck.
//
//   auto counter_calls() {
//     fencepost::specification<counter, int> spec("counter_calls()");
//     spec.operation("add", &counter::add, [](int& sum, int n) { return sum += n; },
//                    fencepost::one_of{1, 2});
//     return spec;
//   }
#pragma once

#include <any>
#include <concepts>
#include <cstddef>
#include <deque>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <fencepost/model.hpp>
#include <fencepost/scenario/calls.hpp>

namespace fencepost {

// The values that an argument takes. A failure shrinks towards the first.
struct one_of {
  one_of(std::initializer_list<int> choices) : values(choices) {}
  explicit one_of(std::vector<int> choices) : values(std::move(choices)) {}

  std::vector<int> values;
};

// From `first` to `last`, both included. Throws std::invalid_argument for none, or over 65,536.
one_of between(int first, int last);

struct scenario_operation {
  enum class sharing : std::uint8_t { any_thread, one_thread, quiescent };

  // Only the setup and the teardown call it.
  scenario_operation& quiescent() { return allowed = sharing::quiescent, *this; }
  // Of the threads, only one calls the operations marked so: a single producer, say.
  scenario_operation& one_thread() { return allowed = sharing::one_thread, *this; }
  // It is drawn this many times as often.
  scenario_operation& weight(int times) { return frequency = times, *this; }

  std::string name{};
  std::vector<one_of> arguments{};
  std::function<call_result(void* subject, caller, const int* arguments)> on_subject{};
  std::function<call_result(std::any& reference, caller, const int* arguments)> on_reference{};
  sharing allowed = sharing::any_thread;
  int frequency = 1;
};

// A specification with its types erased.
struct any_specification {
  struct named_invariant {
    std::string claim;
    std::function<bool(void* subject, const history&)> holds;
  };

  // Throws std::invalid_argument if there is no such operation.
  const scenario_operation& find(const std::string& name) const;

  std::string expression{};
  detail::place where{};
  std::shared_ptr<void> (*make_subject)(const scenario&) = nullptr;
  std::any (*make_reference)(const scenario&) = nullptr;
  std::deque<scenario_operation> operations{};
  std::vector<scenario_operation> final_states{};
  std::vector<named_invariant> invariants{};
};

// Subject is the concurrent type, or a struct that holds it with its handles and payloads.
// Reference is a copyable sequential type. Each is constructed for each execution: from the
// `const scenario&` if it can be, and otherwise by default.
template <class Subject, class Reference = std::monostate>
class specification : public any_specification {
 public:
  // `source` is the C++ that gives this specification, for the model that a failure prints.
  explicit specification(const std::string& source, detail::place declared = {}) {
    expression = source;
    where = declared;
    make_subject = [](const scenario& calls) {
      return std::shared_ptr<void>(new Subject(make<Subject>(calls)));
    };
    make_reference = [](const scenario& calls) { return std::any(make<Reference>(calls)); };
  }

  // `run` takes a Subject&, optionally a caller, and an int for each argument; it may be a member
  // function. `expected` does the same on a Reference&, and their results must agree.
  template <class Run, class Expected, std::same_as<one_of>... Arguments>
  requires(!std::same_as<Expected, one_of>) scenario_operation& operation(std::string name, Run run,
                                                                          Expected expected,
                                                                          Arguments... values) {
    return operations.emplace_back(compared(std::move(name), run, expected, values...));
  }

  // An operation that the reference knows nothing of. Only the invariants judge its result.
  template <class Run, std::same_as<one_of>... Arguments>
  scenario_operation& operation(std::string name, Run run, Arguments... values) {
    return operations.emplace_back(described(std::move(name), run, values...));
  }

  // Compared after every teardown, so that damage shows without a call that happens to look.
  template <class Run, class Expected>
  void final_state(std::string name, Run run, Expected expected) {
    final_states.push_back(compared(std::move(name), run, expected));
  }

  // holds(Subject&, const history&) must be true at the end of every execution.
  template <std::predicate<Subject&, const history&> Predicate>
  void invariant(std::string claim, Predicate holds) {
    invariants.push_back({std::move(claim), [holds](void* subject, const history& calls) {
                            return std::invoke(holds, *static_cast<Subject*>(subject), calls);
                          }});
  }

 private:
  template <class T>
  static T make(const scenario& calls) {
    if constexpr (std::is_constructible_v<T, const scenario&>) {
      return T(calls);
    } else {
      return T();
    }
  }

  template <class Function, class... Values>
  static call_result result_of(const Function& function, Values&&... values) {
    if constexpr (std::is_void_v<std::invoke_result_t<const Function&, Values...>>) {
      std::invoke(function, std::forward<Values>(values)...);
      return {};
    } else {
      return std::invoke(function, std::forward<Values>(values)...);
    }
  }

  template <class Function, class Target, std::size_t... Positions>
  static call_result apply(const Function& function, Target& target, caller by,
                           [[maybe_unused]] const int* values,
                           std::index_sequence<Positions...> /*positions*/) {
    if constexpr (std::is_invocable_v<const Function&, Target&, decltype(values[Positions])...>) {
      return result_of(function, target, values[Positions]...);
    } else {
      return result_of(function, target, by, values[Positions]...);
    }
  }

  template <class Run, class... Arguments>
  static scenario_operation described(std::string name, Run run, const Arguments&... domains) {
    return {std::move(name), {domains...}, [run](void* subject, caller by, const int* values) {
              return apply(run, *static_cast<Subject*>(subject), by, values,
                           std::index_sequence_for<Arguments...>());
            }};
  }

  template <class Run, class Expected, class... Arguments>
  static scenario_operation compared(std::string name, Run run, Expected expected,
                                     const Arguments&... domains) {
    scenario_operation made = described(std::move(name), run, domains...);
    made.on_reference = [expected](std::any& reference, caller by, const int* values) {
      return apply(expected, std::any_cast<Reference&>(reference), by, values,
                   std::index_sequence_for<Arguments...>());
    };
    return made;
  }
};

// The body of a model, for the rc11 engine: makes the calls, and checks their results against the
// reference and the invariants. A call that the specification does not allow is a misuse.
void run_scenario(const any_specification& spec, const scenario& calls);

}  // namespace fencepost
