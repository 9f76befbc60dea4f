#include "analysis/survey.hpp"

#include <algorithm>
#include <utility>

namespace fencepost::detail::exact {
namespace {

// The write itself if it releases, else the release fence before it, or null.
const event* releaser_of(const graph& complete, const event& write) {
  if (write.releases()) return &write;
  if (write.release_fence == nullptr) return nullptr;
  const event_list& steps = complete.events_of(write.thread);
  const std::uint32_t index = (*write.release_fence)[write.thread];
  return index > steps.forgotten() ? steps[index - 1] : nullptr;
}

}  // namespace

void survey::add_execution(const graph& complete, std::uint64_t number, core_counts* of_core) {
  std::uint64_t operations = 0;
  walked_.clear();
  for (const event& step : complete) {
    site* used = step.applied_site();
    if (used == nullptr || step.is_write_half()) continue;
    ++operations;
    if (std::exchange(used->last_counted, number) != number) {
      ++used->use.executions;
      if (of_core != nullptr && used->origin == order_origin::written) ++of_core->sites[used->key];
    }
    if (!step.acquires()) continue;
    if (step.kind == event_kind::read) add_acquisition(complete, step, step);
    if (step.kind == event_kind::fence) add_acquire_fence(complete, step);
  }
  operations_ = std::max(operations_, operations);
}

void survey::add_blocked(const graph& blocked) {
  for (const event& step : blocked) {
    if (site* used = step.applied_site()) used->use.while_waiting = true;
  }
}

// Every head of a release sequence that the read's source belongs to.
void survey::add_acquisition(const graph& complete, const event& read, const event& acquirer) {
  constexpr int short_walk = 8;
  int length = 0;
  for (const event* write = read.source; write->is_atomic(); write = write->prev->source) {
    if (in_common_prefix(*write, read)) return;
    if (++length > short_walk &&
        !walked_.emplace(write, acquirer.applied_site(), acquirer.thread, read.common_prefix)
             .second) {
      return;
    }
    const event* releaser = releaser_of(complete, *write);
    if (releaser != nullptr && releaser->thread != acquirer.thread) {
      synchronisations_.emplace(releaser->success_site, acquirer.applied_site());
    }
    if (!write->rmw) return;
  }
}

void survey::add_acquire_fence(const graph& complete, const event& fence) {
  for (const event* step = &fence; !step->first && step->prev->index != 0;) {
    step = step->prev;
    if (step->kind == event_kind::fence && step->acquires()) return;
    if (step->is_atomic_read() && !step->acquires()) {
      add_acquisition(complete, *step, fence);
    }
  }
}

void survey::write_to(result& found, const site_table& sites) const {
  for (const auto& [key, used] : sites.all()) {
    if (used.is_reached) found.sites[key] = used.use;
  }
  for (const auto& [release, acquire] : synchronisations_) {
    if (release->origin != order_origin::written || acquire->origin != order_origin::written)
      continue;
    found.synchronisations.emplace(release->key, acquire->key);
  }
  found.operations = operations_;
}

}  // namespace fencepost::detail::exact
