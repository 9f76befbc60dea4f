#include "scenario/linearization.hpp"

namespace fencepost::detail {
namespace {

struct order_search {
  // `placed` has a bit for each call that `state` has already seen.
  bool extend(std::uint64_t placed, const std::any& state) {
    bool complete = true;
    for (const finished_call& next : calls) {
      const std::uint64_t bit = std::uint64_t{1} << next.by.id;
      if ((placed & bit) != 0) continue;
      complete = false;
      if ((next.after & ~placed) != 0) continue;
      if (--budget < 0) return false;
      std::any changed = state;
      const call_result expected = planned[next.by.id].operation->on_reference(
          changed, next.by, next.made->arguments.data());
      if (expected == next.result && extend(placed | bit, changed)) return true;
    }
    return complete && ends_alike(state);
  }

  bool ends_alike(std::any state) const {
    const caller last{0, static_cast<int>(calls.size())};
    for (std::size_t i = 0; i < final_states.size(); ++i) {
      if (spec.final_states[i].on_reference(state, last, nullptr) != final_states[i]) return false;
    }
    return true;
  }

  const any_specification& spec;
  const std::vector<planned_call>& planned;
  const history& calls;
  const std::vector<call_result>& final_states;
  int budget = max_reference_calls;
};

}  // namespace

linearization linearize(const any_specification& spec, const std::vector<planned_call>& planned,
                        const history& calls, const std::vector<call_result>& final_states,
                        const std::any& initial) {
  // Happens-before is transitive, so leaving out the calls without a reference loses no constraint.
  std::uint64_t unknown = 0;
  for (const planned_call& each : planned) {
    if (!each.operation->on_reference) unknown |= std::uint64_t{1} << each.by.id;
  }
  order_search search{spec, planned, calls, final_states};
  if (search.extend(unknown, initial)) return linearization::found;
  return search.budget < 0 ? linearization::too_many_orders : linearization::none;
}

}  // namespace fencepost::detail
