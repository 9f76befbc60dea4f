// The list of memory models.
#include "consistency/memory_model.hpp"

#include <array>
#include <stdexcept>

#include "consistency/rc11.hpp"

namespace fencepost::detail::exact {
namespace {

struct memory_model_entry {
  std::string_view name;
  std::unique_ptr<axioms> (*make)(const graph& checked);
};

template <class Axioms>
std::unique_ptr<axioms> construct_axioms(const graph& checked) {
  return std::make_unique<Axioms>(checked);
}

constexpr std::array memory_models{
    memory_model_entry{"rc11", construct_axioms<rc11_axioms>},
};

}  // namespace

std::unique_ptr<axioms> make_axioms(std::string_view memory_model, const graph& checked) {
  for (const memory_model_entry& each : memory_models) {
    if (each.name == memory_model) return each.make(checked);
  }
  throw std::logic_error("a memory model has no entry in memory_models");
}

}  // namespace fencepost::detail::exact
