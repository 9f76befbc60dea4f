#include "search/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "search/cycles/encoding.hpp"
#include "search/cycles/finder.hpp"

namespace fencepost::detail::exact {

replay_search::replay_search(exploration_tree& tree, std::string_view bytes) : tree_(tree) {
  std::optional<schedule> decoded = decode_schedule(bytes);
  readable_ = decoded && (decoded->core.empty() || is_core(decoded->core));
  if (decoded) plan_ = std::move(*decoded);
}

conclusion replay_search::search(runner& model) {
  if (!readable_) {
    return {verdict::incomplete, "the schedule is damaged, or was made by a later version"};
  }
  const run_end end = run_once(model);
  if (end == run_end::given_up) return {verdict::incomplete};
  if (has_lost_core_) {
    return {verdict::incomplete, "the model has changed: the recorded cycle can no longer happen"};
  }
  if (end == run_end::abandoned) {
    return {verdict::incomplete,
            fmt::format("the model has changed: it departs from the recording at operation {}",
                        taken_)};
  }
  if (!finished() || fingerprint_ != plan_.fingerprint) {
    return {verdict::incomplete,
            fmt::format(
                "the model has changed: its first {} operations are not those that were recorded",
                taken_)};
  }
  if (end == run_end::failed) return {verdict::failed};
  return {verdict::incomplete, "the model has changed: the recorded execution no longer fails"};
}

run_end replay_search::run_once(runner& model) {
  tree_.restart(exploration_tree::offers::all);
  run_end end = plan_.core.empty() ? run_end::complete : enter_core(model);
  if (end == run_end::complete) end = model.run(*this);
  if (end != run_end::blocked) return end;
  return finished() ? model.diagnose_blocked() : run_end::abandoned;
}

run_end replay_search::enter_core(runner& model) {
  local_core_queue unused;
  core_finder finder(tree_, unused);
  const std::optional<std::string> real = finder.verify(plan_.core, model);
  has_lost_core_ = !real;
  return real ? finder.enter(*real, model, exploration_tree::offers::all) : run_end::abandoned;
}

bool replay_search::decide(event& added) {
  if (finished()) return true;
  ++taken_;
  fingerprint_ = fingerprint_with(fingerprint_, added);
  if (--plan_.turns[turn_].operations != 0) return true;
  const departure wanted = plan_.turns[turn_++].last;
  return added.kind == event_kind::spawn || tree_.redirect(added, wanted);
}

thread_set replay_search::next_threads(thread_set runnable, thread_set waiting) const {
  const thread_set due = thread_bit(finished() ? plan_.failed_thread : plan_.turns[turn_].thread);
  if ((runnable & due) != 0) return due;
  // Its turn can come only after some threads, which have no step left, have finished.
  const thread_set under_way = runnable & ~waiting;
  return under_way != 0 || !finished() ? under_way : runnable;
}

thread_set replay_search::children(int /*thread*/) const {
  if (finished() || plan_.turns[turn_].operations != 1) return 0;
  return thread_set{plan_.turns[turn_].last.distance} << 1;
}

bool replay_search::has_steps_for(int thread) const {
  return std::any_of(plan_.turns.begin() + static_cast<std::ptrdiff_t>(turn_), plan_.turns.end(),
                     [&](const schedule::turn& each) { return each.thread == thread; });
}

}  // namespace fencepost::detail::exact
