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

}  // namespace

void find_load_buffering(const graph& searched, const event& access, site_pairs& found) {
  const event& point = *access.prev;
  if (point.porf == point.hb || !has_unordered_cause(searched, point)) return;
  for (auto write = access.loc->co.rbegin();; ++write) {
    for (const event* read = (*write)->readers; read != nullptr; read = read->next_reader) {
      if (read->is_atomic_read() && !read->access.rule.keeps_order &&
          in_porf_prefix(*read, point) && !happens_before(*read, point) &&
          leads_to_another_thread(searched, *read, point)) {
        found.emplace(read->success_site, access.success_site);
      }
    }
    if ((*write)->is_plain() || in_common_prefix(**write, point)) return;
  }
}

}  // namespace fencepost::detail::exact
