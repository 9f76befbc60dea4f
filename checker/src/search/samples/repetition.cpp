#include "search/samples/repetition.hpp"

#include <fmt/format.h>

namespace fencepost::detail::exact {

conclusion sample_repetition::search(runner& model) {
  tree_.restart(exploration_tree::offers::all);
  run_end end = run_.take(recorded_, model);
  if (end == run_end::given_up) return {verdict::incomplete};
  if (end == run_end::blocked) end = model.diagnose_blocked();
  if (end == run_end::failed && run_.taken() == recorded_) {
    return {.verdict = verdict::failed, .sample = {{recorded_}}};
  }
  if (run_.has_met_limit() || run_.taken() == recorded_) {
    return {verdict::incomplete, "the model has changed: the recorded sample no longer fails"};
  }
  return {verdict::incomplete,
          fmt::format("the model has changed: its first {} operations are not those that were "
                      "recorded",
                      run_.taken().steps)};
}

}  // namespace fencepost::detail::exact
