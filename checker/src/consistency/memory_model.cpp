// The list of memory models.
#include "consistency/memory_model.hpp"

#include <array>
#include <stdexcept>

#include "consistency/rc11.hpp"
#include "consistency/x86_tso.hpp"

namespace fencepost::detail::exact {
namespace {

struct memory_model_entry {
  memory_model name;
  std::unique_ptr<axioms> (*make)(const graph& checked);
  bool allows_cycles;
};

// Machine accesses obey x86-TSO as well, whatever the model of the rest.
template <class Axioms>
class with_machine_accesses final : public axioms {
 public:
  explicit with_machine_accesses(const graph& checked) : graph_(checked) {}

  bool allows(const event& added) override {
    return language_.allows(added) && !(graph_.has_machine_accesses() && x86_.is_on_cycle(added));
  }

  bool allows_whole_graph() override {
    for (const event& step : graph_) {
      if (graph_.has_machine_accesses() && x86_.is_on_cycle(step)) return false;
    }
    return language_.allows_whole_graph();
  }

 private:
  const graph& graph_;
  Axioms language_{graph_};
  x86_tso_axiom x86_{graph_};
};

template <class Axioms>
std::unique_ptr<axioms> construct_axioms(const graph& checked) {
  return std::make_unique<with_machine_accesses<Axioms>>(checked);
}

constexpr std::array memory_models{
    memory_model_entry{memory_model::rc11, construct_axioms<rc11_axioms>, false},
    memory_model_entry{memory_model::rc11_lb, construct_axioms<rc11_axioms>, true},
};

const memory_model_entry& entry_for(memory_model wanted) {
  for (const memory_model_entry& each : memory_models) {
    if (each.name == wanted) return each;
  }
  throw std::logic_error("a memory model has no entry in memory_models");
}

}  // namespace

std::unique_ptr<axioms> make_axioms(memory_model wanted, const graph& checked) {
  return entry_for(wanted).make(checked);
}

bool allows_cycles(memory_model wanted) { return entry_for(wanted).allows_cycles; }

}  // namespace fencepost::detail::exact
