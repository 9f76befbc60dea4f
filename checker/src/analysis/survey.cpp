#include "analysis/survey.hpp"

#include <algorithm>
#include <utility>

namespace fencepost::detail::exact {
namespace {

// The write itself if it releases, else the release fence before it, or null.
const event* releaser_of(const event& write) {
  if (write.releases()) return &write;
  if (write.release_fence == nullptr) return nullptr;
  const event* earlier = write.prev;
  while (earlier->kind != event_kind::fence || !earlier->releases()) {
    earlier = earlier->prev;
  }
  return earlier;
}

}  // namespace

void survey::add_execution(const graph& complete, std::uint64_t number, core_counts* of_core) {
  std::uint64_t operations = 0;
  for (const event& step : complete) {
    site* used = step.applied_site();
    if (used == nullptr || step.is_write_half()) continue;
    ++operations;
    if (std::exchange(used->last_counted, number) != number) {
      ++used->use.executions;
      if (of_core != nullptr && used->origin == order_origin::written) ++of_core->sites[used->key];
    }
    if (!step.acquires()) continue;
    if (step.kind == event_kind::read) add_acquisition(step, step);
    if (step.kind == event_kind::fence) add_acquire_fence(step);
  }
  operations_ = std::max(operations_, operations);
}

void survey::add_blocked(const graph& blocked) {
  for (const event& step : blocked) {
    if (site* used = step.applied_site()) used->use.while_waiting = true;
  }
}

// Every head of a release sequence that the read's source belongs to.
void survey::add_acquisition(const event& read, const event& acquirer) {
  for (const event* write = read.source; write->is_atomic(); write = write->prev->source) {
    if (in_common_prefix(*write, read)) return;
    const event* releaser = releaser_of(*write);
    if (releaser != nullptr && releaser->thread != acquirer.thread) {
      synchronisations_.emplace(releaser->success_site, acquirer.applied_site());
    }
    if (!write->rmw) return;
  }
}

void survey::add_acquire_fence(const event& fence) {
  for (const event* step = &fence; !step->first && step->prev->index != 0;) {
    step = step->prev;
    if (step->kind == event_kind::fence && step->acquires()) return;
    if (step->is_atomic_read() && !step->acquires()) {
      add_acquisition(*step, fence);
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
