#include "graph/locations.hpp"

#include <cstring>
#include <limits>
#include <utility>

namespace fencepost::detail::exact {

void location_table::set_up(location& loc, const void* address) {
  loc.address = address;
  loc.number = count_++;
  loc.co.push_back(&loc.initial);
  loc.initial.hb = loc.initial.porf = &zero_;
  loc.initial.op = operation::construct;
  loc.initial.kind = event_kind::write;
  loc.initial.atomicity = atomicity::plain;
  loc.initial.ran = std::numeric_limits<std::uint64_t>::max();
  loc.initial.loc = &loc;
  loc.initial.plain_base = &loc.initial;
}

[[gnu::noinline]] location_table::incarnation& location_table::add(const void* address) {
  const auto [entry, added] = all_.try_emplace(address);
  if (added) set_up(entry->second, address);
  return entry->second;
}

location_table::incarnation& location_table::find(const void* address) {
  incarnation*& recent =
      recent_[reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15 >> 54];
  if (recent == nullptr || recent->address != address) [[unlikely]] {
    recent = &add(address);
  }
  return *recent;
}

location_table::incarnation& location_table::add_later(const void* address) {
  if (free_ == nullptr) {
    set_up(later_.emplace_back(), address);
    return later_.back();
  }
  incarnation& reused = *free_;
  free_ = std::exchange(reused.next, nullptr);
  reused.address = address;
  reused.passive_reads = 0;
  return reused;
}

bool location_table::is_superseded(const location& loc) {
  const incarnation* const next = static_cast<const incarnation&>(loc).next;
  return next != nullptr && next->is_used() && &find(loc.address) != &loc;
}

void location_table::free_unused_after(location& loc) {
  auto& first = static_cast<incarnation&>(loc);
  if (first.next == nullptr || &find(loc.address) != &first) return;
  first.recent = &first;
  for (incarnation** link = &first.next; (*link)->next != nullptr;) {
    incarnation& each = **link;
    if (each.is_used()) {
      link = &each.next;
    } else {
      *link = std::exchange(each.next, std::exchange(free_, &each));
    }
  }
}

location& location_table::locate(const void* address, value_type type) {
  location& loc = find(address);
  if (!loc.is_used()) {
    // Through a wild pointer this crashes, as the access itself would.
    loc.initial.value = 0;
    std::memcpy(&loc.initial.value, address, type.size);
  }
  return loc;
}

location& location_table::locate(const void* address, const object_in_memory& seen) {
  incarnation& first = find(address);
  incarnation* loc = &first;
  if (first.next != nullptr) {
    if (first.recent_during == growth_ && growth_ % 2 != 0) loc = first.recent;
    while (loc->next != nullptr && loc->next->is_used()) loc = loc->next;
    first.recent = loc;
    first.recent_during = growth_;
  }
  const std::uint64_t last = loc->is_used() ? loc->co.back()->value : 0;
  if (loc->is_used() && (loc->kind != seen.kind || (seen.size != 0 && loc->size != seen.size) ||
                         (seen.value && *seen.value != (last & seen.mask)))) {
    if (loc->next == nullptr) loc->next = &add_later(address);
    loc = loc->next;
  }
  if (!loc->is_used()) {
    loc->kind = seen.kind;
    loc->size = seen.size;
    loc->initial.value = seen.value.value_or(0) | (last & ~seen.mask);
  }
  return *loc;
}

}  // namespace fencepost::detail::exact
