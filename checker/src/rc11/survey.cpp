#include "rc11/survey.hpp"

#include <algorithm>

#include "rc11/tracing.hpp"

namespace fencepost::detail::rc11 {
namespace {

// The write itself if it releases, else the release fence before it, or null.
const event* releaser_of(const event& write) {
  if ((write.mode & mode::release) != 0) return &write;
  if (write.fenced == nullptr) return nullptr;
  const event* earlier = write.prev;
  while (earlier->act != action::fence || (earlier->mode & mode::release) == 0) {
    earlier = earlier->prev;
  }
  return earlier;
}

}  // namespace

void survey::add_execution(const graph& complete, std::uint64_t number) {
  std::uint64_t operations = 0;
  for (const event* step = complete.root().newer; step != &complete.root(); step = step->newer) {
    site* used = applied_site(*step);
    if (used == nullptr || (step->kind == event_kind::write && step->rmw)) continue;
    ++operations;
    if (std::exchange(used->last_counted, number) != number) ++used->use.executions;
    if ((step->mode & mode::acquire) == 0) continue;
    if (step->kind == event_kind::read) add_acquisition(*step, *step);
    if (step->act == action::fence) add_acquire_fence(*step);
  }
  operations_ = std::max(operations_, operations);
}

void survey::add_blocked(const graph& blocked) {
  for (const event* step = blocked.root().newer; step != &blocked.root(); step = step->newer) {
    if (site* used = applied_site(*step)) used->use.while_waiting = true;
  }
}

// Every head of a release sequence that the read's source belongs to.
void survey::add_acquisition(const event& read, const event& acquirer) {
  for (const event* write = read.source; is_atomic(write->act); write = write->prev->source) {
    if (write->index <= (*read.settled)[write->thread]) return;
    const event* releaser = releaser_of(*write);
    if (releaser != nullptr && releaser->thread != acquirer.thread) {
      synchronisations_.emplace(releaser->success_site, applied_site(acquirer));
    }
    if (!write->rmw) return;
  }
}

void survey::add_acquire_fence(const event& fence) {
  for (const event* step = &fence; !step->first && step->prev->index != 0;) {
    step = step->prev;
    if (step->act == action::fence && (step->mode & mode::acquire) != 0) return;
    if (step->kind == event_kind::read && is_atomic(step->act) &&
        (step->mode & mode::acquire) == 0) {
      add_acquisition(*step, fence);
    }
  }
}

void survey::write_to(result& found, const site_table& sites) const {
  for (const auto& [key, used] : sites.all()) found.sites[key] = used.use;
  for (const auto& [release, acquire] : synchronisations_) {
    found.synchronisations.emplace(release->key, acquire->key);
  }
  found.operations = operations_;
}

}  // namespace fencepost::detail::rc11
