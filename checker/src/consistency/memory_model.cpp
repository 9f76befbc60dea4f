// The list of memory models.
#include "consistency/memory_model.hpp"

#include <array>
#include <stdexcept>

#include "consistency/rc11.hpp"

namespace fencepost::detail::exact {
namespace {

struct memory_model_entry {
  memory_model name;
  std::unique_ptr<axioms> (*make)(const graph& checked);
  bool allows_cycles;
};

template <class Axioms>
std::unique_ptr<axioms> construct_axioms(const graph& checked) {
  return std::make_unique<Axioms>(checked);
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
