#include "heap_access.hpp"

#include "check.hpp"

namespace collector {

using fencepost::coloured_pointer;

heap_access::heap_access(runtime& shared, role user)
    : shared_(shared),
      role_(user),
      thread_(shared.heap.epochs()),
      buffers_(shared.buffers, thread_),
      overwritten_(shared.overwritten, buffers_),
      dirty_cards_(shared.dirty_cards, buffers_) {
  thread_.go_offline();
  if (shared.events) events_.emplace(shared.events->recorder);
}

std::optional<object> heap_access::load(field from) {
  return object_for(
      shared_.barrier.load(from.slot, [&](coloured_pointer stale) { return slow_path(stale); }));
}

std::optional<object> heap_access::load_weak(field from) {
  return object_for(shared_.barrier.load_weak(
      from.slot, [&](coloured_pointer stale) { return slow_path(stale); }));
}

void heap_access::store(field to, const std::optional<object>& target) {
  if (shared_.colours.phase() == fencepost::collector_phase::mark) {
    if (const std::optional<object> old = load(to)) overwritten_.log(old->offset());
  }
  shared_.barrier.store(to.slot, announce(to, target));
}

void heap_access::store_weak(field root, const std::optional<object>& target) {
  if (const auto card = shared_.weak_roots.store(root, announce(root, target)))
    dirty_cards_.log(*card);
}

// Tells the heap check what the field is about to hold, and returns the pointer to store.
coloured_pointer heap_access::announce(field to, const std::optional<object>& target) const {
  to.expected.store_plain(target ? target->id().bits : 0);
  return target ? shared_.colours.good(target->offset()) : 0;
}

std::optional<object> heap_access::object_for(coloured_pointer pointer) {
  if (pointer == 0) return std::nullopt;
  return shared_.heap.object_at(shared_.colours.offset_of(pointer));
}

// The barrier calls this for a pointer of a bad colour, and heals the slot with the result.
std::uint64_t heap_access::slow_path(coloured_pointer stale) {
  const std::uint64_t offset = shared_.colours.offset_of(stale);
  if (shared_.options.slow_path_disabled && role_ == role::mutator) return offset;
  // A Remapped pointer was written since the last relocation began, so it is right already.
  if ((stale & shared_.colours.remapped_mask()) != 0) return offset;
  page& home = shared_.heap.page_of(offset);
  return home.forwarding ? relocate(home, offset) : offset;
}

std::uint64_t heap_access::relocate(page& home, std::uint64_t offset) {
  std::size_t moved = 0;
  const auto copy = [&] {
    const object original = shared_.heap.object_at(offset);
    moved = original.id().bytes();
    if (!copies_.has_room(shared_.colours.cycle(), moved)) {
      check(refill(copies_, 0), "no page is left to copy an object to", offset);
    }
    const std::uint64_t target = copies_.take(moved);
    original.copy_to(shared_.heap.place(target));
    return target;
  };
  const auto abandon = [&](std::uint64_t loser) {
    shared_.heap.erase(loser, moved);
    copies_.give_back(std::exchange(moved, 0));
  };
  const std::uint64_t target = home.forwarding->forward(home.index_of(offset), copy, abandon);
  if (moved != 0) {
    shared_.counted.bytes_moved.add(moved);
    if (role_ == role::mutator) shared_.counted.bytes_moved_by_mutators.add(moved);
  }
  return target;
}

bool heap_access::refill(page_cursor& cursor, std::size_t spared) {
  const std::uint64_t cycle = shared_.colours.cycle();
  thread_.go_online();
  const page* fresh = shared_.heap.take_page(cycle, spared);
  if (role_ == role::collector) thread_.go_offline();
  if (fresh != nullptr) cursor.start(*fresh, cycle);
  return fresh != nullptr;
}

}  // namespace collector
