#include "analysis/load_buffering.hpp"

namespace fencepost::detail::exact {
namespace {

// Whether the read's thread goes on, in `point`'s causal prefix, to something that another thread
// there sees, other than through the read's own location.
[[gnu::noinline]] bool leads_to_another_thread(const graph& searched, const event& read,
                                               const event& point) {
  const event_list& steps = searched.events_of(read.thread);
  for (std::uint32_t index = read.index; index < (*point.porf)[read.thread]; ++index) {
    const event& later = *steps[index];
    if (later.kind == event_kind::spawn || later.kind == event_kind::finish) return true;
    if (later.kind != event_kind::write || later.loc == read.loc) continue;
    if (later.access.rule.keeps_order) continue;
    for (const event* seen = later.readers; seen != nullptr; seen = seen->next_reader) {
      if (seen->thread != read.thread && in_porf_prefix(*seen, point)) return true;
    }
  }
  return false;
}

// Whether an event of another thread leads to `point` without happening before it.
bool has_unordered_cause(const graph& searched, const event& point) {
  for (int thread = 0; thread < searched.thread_count(); ++thread) {
    if (thread != point.thread && (*point.porf)[thread] > (*point.hb)[thread]) return true;
  }
  return false;
}

// Whether the races of `access` were all found when this earlier write was added: it is from the
// same site of the same thread, which has read nothing that another thread wrote since then.
bool had_same_races(const event& write, const event& access) {
  if (write.thread != access.thread || write.success_site != access.success_site) return false;
  const event* const point = write.rmw ? write.prev->prev : write.prev;
  if (point == nullptr) return false;  // a long sample has forgotten it
  for (const event* step = access.prev; step != point; step = step->prev) {
    if (step->first || step->thread != access.thread || step->porf != point->porf) return false;
    if (step->source != nullptr && step->source->thread != access.thread &&
        !happens_before(*step->source, *point)) {
      return false;
    }
  }
  return true;
}

}  // namespace

void find_load_buffering(const graph& searched, const event& access, site_pairs& found) {
  const event& point = *access.prev;
  if (point.porf == point.hb || !has_unordered_cause(searched, point)) return;
  constexpr std::ptrdiff_t short_walk = 64;
  for (auto write = access.loc->co.rbegin();; ++write) {
    for (const event* read = (*write)->readers; read != nullptr; read = read->next_reader) {
      if (read->is_atomic_read() && !read->access.rule.keeps_order &&
          in_porf_prefix(*read, point) && !happens_before(*read, point) &&
          leads_to_another_thread(searched, *read, point)) {
        found.emplace(read->success_site, access.success_site);
      }
    }
    if ((*write)->is_plain() || in_common_prefix(**write, point)) return;
    const std::ptrdiff_t walked = write - access.loc->co.rbegin();
    // Each of these tries walks back through the thread, so there are only a few.
    if (walked >= short_walk && walked < short_walk + 8 && had_same_races(**write, access)) return;
  }
}

}  // namespace fencepost::detail::exact
