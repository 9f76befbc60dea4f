#include "search/exhaustive.hpp"

#include <algorithm>

#include "search/cycles/candidates.hpp"

namespace fencepost::detail::exact {

exhaustive_search::exhaustive_search(exploration_tree& tree, const search_options& options,
                                     memory_model searched)
    : tree_(tree),
      cores_(options.share && options.share->cores != nullptr ? *options.share->cores
                                                              : own_cores_) {
  if (options.share) share_.emplace(tree, *options.share);
  if (allows_cycles(searched)) finder_.emplace(tree, cores_);
  if (options.interleaves_samples) samples_.emplace(tree, searched, options.seed);
}

conclusion exhaustive_search::search(runner& model) {
  verdict reached = visit_tree(model, run_first(model));
  const std::uint64_t part = !share_                      ? 0
                             : reached == verdict::failed ? share_->part()
                                                          : share_->parts();
  share_.reset();
  if (reached == verdict::exhausted && finder_) reached = visit_cores(model);
  if (reached == verdict::incomplete && samples_ && !from_samples_ && message_.empty()) {
    from_samples_ = samples_->take_last(model);
  }
  if (!from_samples_) return {reached, message_, part};
  from_samples_->part = part;
  return *from_samples_;
}

run_end exhaustive_search::run_first(runner& model) {
  if (samples_ && share_) {
    // The first execution may be another process's, but all have to know its length.
    struct : run_control {
    } unshared;
    const run_end end = model.run(unshared);
    if (end == run_end::failed || end == run_end::given_up) return end;
    samples_->measure_first_execution();
    tree_.restart(exploration_tree::offers::useful);
  }
  const run_end end = model.run_first(*this);
  if (samples_ && !share_) samples_->measure_first_execution();
  return end;
}

verdict exhaustive_search::visit_cores(runner& model) {
  while (const std::optional<std::string> next = cores_.take()) {
    if (model.out_of_time()) return verdict::incomplete;
    run_end end = finder_->enter(*next, model, exploration_tree::offers::useful);
    model.begin_core(finder_->identity());
    if (end == run_end::complete) end = model.run(*this);
    if (const verdict reached = visit_tree(model, end); reached != verdict::exhausted)
      return reached;
  }
  return verdict::exhausted;
}

verdict exhaustive_search::visit_tree(runner& model, run_end first) {
  constexpr std::uint64_t runs_per_report = 4096;
  const event* newest_before_run = &tree_.explored().root();
  run_end end = first;
  for (std::uint64_t runs = 1;; ++runs) {
    if (end == run_end::given_up) return verdict::incomplete;
    if (end != run_end::failed && end != run_end::abandoned && (!share_ || share_->owns_run())) {
      end = model.count(end);
      const bool looks = finder_ && end != run_end::failed && model.has_seen_overtaking();
      if (looks && !find_cores(model, *newest_before_run)) return verdict::incomplete;
    }
    if (end == run_end::failed) return verdict::failed;
    if (!(share_ ? share_->advance() : tree_.advance())) return verdict::exhausted;
    if (model.out_of_time()) return verdict::incomplete;
    if (samples_ && samples_->may_be_due(model.runs_counted())) [[unlikely]] {
      from_samples_ = samples_->take_those_due(model.runs_counted(), model);
      if (from_samples_) return from_samples_->verdict;
    }
    if (model.finds_race(tree_.changed())) return verdict::failed;
    if (runs % runs_per_report == 0 && !tree_.explored().has_core()) {
      model.report_progress(tree_.fraction_done());
    }
    newest_before_run = &tree_.explored().newest();
    end = model.run(*this);
  }
}

// A new core depends only on its write's causal prefix, so each write is looked at once: in the run
// that added it, or just after the move that changed it. False if the search cannot go on.
bool exhaustive_search::find_cores(runner& model, const event& newest_before_run) {
  for (const event* write : tree_.changed()) {
    if (has_candidates(*write) && !find_cores_from(*write, newest_before_run, model)) return false;
  }
  candidate_screen screen;
  for (const event* write = &tree_.explored().newest(); write != &newest_before_run;
       write = write->older) {
    if (screen.passes(*write) && !find_cores_from(*write, *write, model)) return false;
  }
  return true;
}

[[gnu::noinline]] bool exhaustive_search::find_cores_from(const event& write, const event& newest,
                                                          runner& model) {
  if (!tree_.is_first_with_prefix_of(write, newest)) return true;
  const core_finder::progress made = finder_->look_at(write, model);
  if (made == core_finder::progress::out_of_room) {
    message_ = "the queue of cores that the processes share is full";
  }
  return made == core_finder::progress::done;
}

}  // namespace fencepost::detail::exact
