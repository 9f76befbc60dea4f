#include "analysis/races.hpp"

namespace fencepost::detail::exact {
namespace {

bool conflicts(const event& one, const event& other) {
  if (!needs_live_object(one) || !needs_live_object(other)) return false;
  if (!one.is_plain() && !other.is_plain()) return false;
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
    if ((*write)->is_plain()) return nullptr;
  }
}

}  // namespace

const event* find_unordered_access(const event& access) {
  if (access.op != operation::plain_read) {
    return find_recent_access(*access.loc, &access, [&](const event& other) {
      return conflicts(other, access) && !happens_before(other, access);
    });
  }
  for (auto write = access.loc->co.rbegin(); !(*write)->is_plain(); ++write) {
    if (!happens_before(**write, access)) return *write;
  }
  return nullptr;
}

const event* find_access_not_before(const location& loc, const event& point) {
  return find_recent_access(loc, nullptr, [&](const event& other) {
    return needs_live_object(other) && !happens_before(other, point);
  });
}

const event* find_broken_link(const graph& searched, const position& earlier, const event& later,
                              int racing_thread,
                              const std::function<bool(const event&)>& is_ignored) {
  const event* found = nullptr;
  for (const event& read : searched) {
    if (!read.is_atomic_read() || read.access.rule.keeps_order || !in_porf_prefix(read, later))
      continue;
    if (happens_before(earlier, read) || !happens_before(earlier, *read.source)) continue;
    if (is_ignored(read)) continue;
    // Prefer the racing thread's own read, and the last of those.
    if (found == nullptr || found->thread != racing_thread || read.thread == racing_thread) {
      found = &read;
    }
  }
  return found;
}

}  // namespace fencepost::detail::exact
