#include "search/exhaustive.hpp"

namespace fencepost::detail::exact {

exhaustive_search::exhaustive_search(exploration_tree& tree, const search_options& options)
    : tree_(tree) {
  if (options.share) share_.emplace(tree, *options.share);
}

conclusion exhaustive_search::search(runner& model) {
  const verdict reached = visit_all(model);
  if (!share_) return {reached};
  return {.verdict = reached,
          .part = reached == verdict::failed ? share_->part() : share_->parts()};
}

verdict exhaustive_search::visit_all(runner& model) {
  constexpr std::uint64_t runs_per_report = 4096;
  run_end end = model.run_first(*this);
  for (std::uint64_t runs = 1;; ++runs) {
    if (end == run_end::given_up) return verdict::incomplete;
    const bool has_result = end != run_end::failed && end != run_end::abandoned;
    if (has_result && (!share_ || share_->owns_run())) end = model.count(end);
    if (end == run_end::failed) return verdict::failed;
    if (!(share_ ? share_->advance() : tree_.advance())) return verdict::exhausted;
    if (model.out_of_time()) return verdict::incomplete;
    if (model.finds_race(tree_.changed())) return verdict::failed;
    if (runs % runs_per_report == 0) model.report_progress(tree_.fraction_done());
    end = model.run(*this);
  }
}

}  // namespace fencepost::detail::exact
