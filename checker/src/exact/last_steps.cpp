#include "exact/last_steps.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <set>

#include "graph/forgetting.hpp"

namespace fencepost::detail::exact {

std::vector<const event*> last_steps_of(const std::vector<const event*>& in_order,
                                        const finding& found) {
  constexpr std::size_t last_of_all = 200;
  constexpr std::size_t last_of_each_thread = 6;
  static_assert(last_of_all <= forgetting::newest_kept / 2);
  static_assert(last_of_each_thread < forgetting::kept_of_each_thread);
  std::set<const event*> shown;
  const auto show = [&](const event* step) {
    if (step == nullptr) return;
    if (step->is_write_half()) step = step->prev;
    shown.insert({step, step->source});
    if (step->source != nullptr && step->source->is_write_half()) shown.insert(step->source->prev);
  };
  std::array<std::size_t, thread_numbers> later{};
  for (std::size_t back = 1; back <= in_order.size(); ++back) {
    const event* const step = in_order[in_order.size() - back];
    if (++later[step->thread] <= last_of_each_thread || back <= last_of_all) show(step);
  }
  for (const cited_access* cited : {&found.access, &found.other}) {
    if (const auto* step = std::get_if<const event*>(cited)) show(*step);
  }
  show(found.link);
  std::vector<const event*> kept;
  std::ranges::copy_if(in_order, std::back_inserter(kept), [&](const event* step) {
    return shown.contains(step->is_write_half() ? step->prev : step);
  });
  return kept;
}

}  // namespace fencepost::detail::exact
