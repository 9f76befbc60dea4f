#include "search/cycles/finder.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "search/cycles/candidates.hpp"
#include "search/cycles/encoding.hpp"
#include "search/cycles/shape.hpp"
#include "search/cycles/variations.hpp"

namespace fencepost::detail::exact {
namespace {

// Without this a CAS loop would be offered one more spurious failure for ever. One above the limit
// is let through, since a failure may turn out to be a real one once the values have settled.
bool fails_too_often(const core& proposed, std::uint32_t spurious_limit) {
  std::array<std::uint32_t, thread_numbers> failures{};
  return std::ranges::any_of(proposed.steps, [&](const core_step& step) {
    return step.is_read() && step.variant != 0 && ++failures[step.thread] > spurious_limit + 1;
  });
}

}  // namespace

bool local_core_queue::add(std::uint64_t identity, std::string_view core) {
  if (added_.insert(identity).second) waiting_.emplace_back(core);
  return true;
}

std::optional<std::string> local_core_queue::take() {
  if (waiting_.empty()) return std::nullopt;
  std::string first = std::move(waiting_.front());
  waiting_.pop_front();
  return first;
}

core_judge& core_finder::judge() {
  if (!judge_) judge_ = std::make_unique<core_judge>(tree_.spurious_limit());
  return *judge_;
}

core_finder::progress core_finder::look_at(const event& write, runner& model) {
  propose_cores(tree_.explored(), write, proposed_);
  while (!proposed_.empty()) {
    core next = std::move(proposed_.back());
    proposed_.pop_back();
    if (fails_too_often(next, tree_.spurious_limit()) || !restrict_to_cycles(next) ||
        !order_to_run(next) || !tried_.insert(identity_with_values(next)).second)
      continue;
    if (model.out_of_time()) return progress::out_of_time;
    std::optional<core> settled = judge().settle(std::move(next), model);
    for (core& other : judge().alternatives()) {
      // Without their values, which on a cycle that never settles could differ without end.
      if (offered_.insert(identity_of(other)).second) proposed_.push_back(std::move(other));
    }
    if (!settled) continue;
    const std::uint64_t identity = identity_of(*settled);
    if (marks_.merge(*settled, identity))
      propose_variations(*settled, tree_.spurious_limit(), proposed_);
    if (!settled_.insert(identity).second || !judge().ground(*settled, model)) continue;
    if (!found_.add(identity, encode(*settled, reader_of_core::this_process))) {
      return progress::out_of_room;
    }
  }
  return progress::done;
}

run_end core_finder::enter(std::string_view stored, runner& model,
                           exploration_tree::offers offers) {
  const core followed = decode_core(stored);
  tree_.restart(offers);
  core_run building(tree_.explored());
  building.prepare_whole(followed);
  const run_end end = model.run_script(building, errors::deferred);
  if (end == run_end::given_up) return end;
  if (!building.was_faithful()) return model.fail_as_nondeterministic();
  std::vector<event_pair> dependencies;
  for (const dependency& each : followed.dependencies) {
    dependencies.emplace_back(&building.event_of(each.read), &building.event_of(each.write));
  }
  tree_.explored().freeze(std::move(dependencies));
  identity_ = identity_of(building.taken().value_or(core{}));
  return end == run_end::failed ? end : run_end::complete;
}

std::optional<std::string> core_finder::verify(std::string_view stored, runner& model) {
  std::optional<core> settled = judge().settle(decode_core(stored), model);
  // Only now is it known which reads acquire, and so in which order the steps may run.
  if (settled) settled = judge().settle(std::move(*settled), model);
  if (!settled || !judge().ground(*settled, model)) return std::nullopt;
  return encode(*settled, reader_of_core::this_process);
}

}  // namespace fencepost::detail::exact
