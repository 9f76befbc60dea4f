#include <algorithm>

#include "rc11/errors.hpp"

namespace fencepost::detail::rc11 {
namespace {

bool conflicts(const event& one, const event& other) {
  if (one.act == action::wake || other.act == action::wake) return false;
  if (!is_plain(one.act) && !is_plain(other.act)) return false;
  return one.kind == event_kind::write || other.kind == event_kind::write;
}

// Searches the accesses since the last plain write other than `skipped`, latest first.
template <class Predicate>
const event* find_recent_access(const location& loc, const event* skipped, Predicate wanted) {
  for (auto write = loc.co.rbegin();; ++write) {
    if (*write == skipped) continue;
    for (const event* read = (*write)->readers; read != nullptr; read = read->next_reader) {
      if (wanted(*read)) return read;
    }
    if (wanted(**write)) return *write;
    if (is_plain((*write)->act)) return nullptr;
  }
}

// Whether the read's thread goes on, within `past`, to something that another thread there sees,
// other than through the read's own location.
[[gnu::noinline]] bool leaves_thread_elsewhere(const graph& searched, const event& read,
                                               const event& point) {
  const std::vector<event*>& thread = searched.thread(read.thread);
  for (std::uint32_t index = read.index; index < (*point.past)[read.thread]; ++index) {
    const event& later = *thread[index];
    if (later.act == action::spawn || later.act == action::finish) return true;
    if (later.kind != event_kind::write || later.loc == read.loc) continue;
    if (later.type.kind == value_kind::condition) continue;
    for (const event* seen = later.readers; seen != nullptr; seen = seen->next_reader) {
      if (seen->thread != read.thread && in_past(*seen, point)) return true;
    }
  }
  return false;
}

}  // namespace

const event* find_unordered_access(const event& access) {
  if (access.act != action::plain_read) {
    return find_recent_access(*access.loc, &access, [&](const event& other) {
      return conflicts(other, access) && !happens_before(other, access);
    });
  }
  for (auto write = access.loc->co.rbegin(); !is_plain((*write)->act); ++write) {
    if (!happens_before(**write, access)) return *write;
  }
  return nullptr;
}

const event* find_access_not_before(const location& loc, const event& point) {
  return find_recent_access(loc, nullptr, [&](const event& other) {
    return other.act != action::wake && !happens_before(other, point);
  });
}

const event* find_broken_link(const graph& searched, const event& earlier, const event& later) {
  const event* found = nullptr;
  for (const event* read = searched.root().newer; read != &searched.root(); read = read->newer) {
    if (read->kind != event_kind::read || !is_atomic(read->act) || !in_past(*read, later)) continue;
    if (happens_before(earlier, *read) || !happens_before(earlier, *read->source)) continue;
    // Prefer the racing thread's own read, and the last of those.
    if (found == nullptr || found->thread != later.thread || read->thread == later.thread)
      found = read;
  }
  return found;
}

void find_load_buffering(const graph& searched, const event& operation, site_pairs& found) {
  const event& point = *operation.prev;
  if (point.past == point.hb) return;
  for (auto write = operation.loc->co.rbegin();; ++write) {
    for (const event* read = (*write)->readers; read != nullptr; read = read->next_reader) {
      if (read->kind == event_kind::read && is_atomic(read->act) && in_past(*read, point) &&
          !happens_before(*read, point) && leaves_thread_elsewhere(searched, *read, point)) {
        found.emplace(read->success_site, operation.success_site);
      }
    }
    if (is_plain((*write)->act) || (*write)->index <= (*point.settled)[(*write)->thread]) return;
  }
}

}  // namespace fencepost::detail::rc11
