#include "rc11/graph.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace fencepost::detail::rc11 {
namespace {

bool writes_after_reading(const event& read, std::uint64_t value, std::uint8_t variant) {
  switch (read.act) {
    case action::load:
    case action::wait:
    case action::wake:
      return false;
    case action::strong_cas:
    case action::weak_cas:
      return value == read.expected && variant == 0;
    case action::lock:
    case action::try_lock:
      return value == 0;
    case action::signal_one:
    case action::signal_all:
      return value != 0;
    default:
      return true;
  }
}

std::uint64_t value_written_by(const event& read) {
  switch (read.act) {
    case action::lock:
    case action::try_lock:
      return 1;
    case action::sleep:
      return read.value | read.operand;
    case action::signal_all:
      return 0;
    case action::signal_one: {
      std::uint64_t rest = read.value;
      for (int skipped = 0; skipped < read.variant; ++skipped) rest &= rest - 1;
      return read.value & ~(rest & -rest);
    }
    default:
      return modified(static_cast<atomic_kind>(read.act), read.type, read.value, read.operand);
  }
}

void attach_reader(event& read) {
  event& source = *read.source;
  read.prev_reader = nullptr;
  read.next_reader = source.readers;
  if (source.readers != nullptr) source.readers->prev_reader = &read;
  source.readers = &read;
}

void detach_reader(const event& read) {
  (read.prev_reader != nullptr ? read.prev_reader->next_reader : read.source->readers) =
      read.next_reader;
  if (read.next_reader != nullptr) read.next_reader->prev_reader = read.prev_reader;
}

void insert_in_co(event& write) {
  std::vector<event*>& co = write.loc->co;
  co.push_back(&write);
  for (auto slot = static_cast<std::uint32_t>(co.size() - 1); slot > write.co_index; --slot) {
    co[slot] = co[slot - 1];
    co[slot]->co_index = slot;
  }
  co[write.co_index] = &write;
}

void erase_from_co(const event& write) {
  std::vector<event*>& co = write.loc->co;
  for (std::uint32_t slot = write.co_index; slot + 1 < co.size(); ++slot) {
    co[slot] = co[slot + 1];
    co[slot]->co_index = slot;
  }
  co.pop_back();
}

}  // namespace

graph::graph() {
  root_.hb = root_.past = root_.settled = &zero_;
  root_.act = action::spawn;
  root_.kind = event_kind::other;
  root_.older = root_.newer = &root_;
}

void graph::set_up(location& loc, const void* address) const {
  loc.address = address;
  loc.co.push_back(&loc.initial);
  loc.initial.hb = loc.initial.past = &zero_;
  loc.initial.act = action::construct;
  loc.initial.kind = event_kind::write;
  loc.initial.ran = std::numeric_limits<std::uint64_t>::max();
  loc.initial.loc = &loc;
  loc.initial.plain_base = &loc.initial;
}

[[gnu::noinline]] location& graph::add_location(const void* address) {
  const auto [entry, added] = locations_.try_emplace(address);
  if (added) set_up(entry->second, address);
  return entry->second;
}

location& graph::find_location(const void* address) {
  location*& recent =
      recent_locations_[reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15 >> 54];
  if (recent == nullptr || recent->address != address) [[unlikely]] {
    recent = &add_location(address);
  }
  return *recent;
}

location& graph::locate(const void* address, value_type type) {
  location& loc = find_location(address);
  if (!loc.is_used()) {
    // Through a wild pointer this crashes, as the access itself would.
    loc.initial.value = 0;
    std::memcpy(&loc.initial.value, address, type.size);
  }
  return loc;
}

location& graph::locate_incarnation(const void* address, std::size_t size,
                                    std::optional<std::uint64_t> value) {
  location* loc = &find_location(address);
  while (loc->next_incarnation && loc->next_incarnation->is_used())
    loc = loc->next_incarnation.get();
  if (loc->is_used() && (loc->size != size || (value && *value != loc->co.back()->value))) {
    if (!loc->next_incarnation) {
      loc->next_incarnation = std::make_unique<location>();
      set_up(*loc->next_incarnation, address);
    }
    loc = loc->next_incarnation.get();
  }
  if (!loc->is_used()) {
    loc->size = size;
    loc->initial.value = value.value_or(0);
  }
  return *loc;
}

event& graph::append(int thread, event& prev, action act, event_kind kind, location* loc) {
  event& added = events_.take();
  added.ran = 0;
  static_cast<lineage&>(added) = prev;
  static_cast<decision&>(added) = {};
  added.act = act;
  added.quick_act = act != action::wait ? act : action::finish;
  added.kind = kind;
  added.thread = static_cast<std::uint8_t>(thread);
  added.revisitor = false;
  added.first = prev.thread != thread;
  added.spent = prev.spent;
  if (prev.fails_spuriously() || (prev.may_spend() && prev.value != 0)) {
    ++added.spent;
  }
  if (added.first) {
    added.fenced = nullptr;
    added.steps = added.last_sc_fence = added.spent = 0;
  }
  added.stamp = static_cast<std::uint32_t>(events_.used());
  added.co_index = 0;
  added.loc = loc;
  added.success_site = added.failure_site = nullptr;
  added.prev = &prev;
  added.elsewhere = loc != nullptr && prev.loc == loc ? prev.elsewhere : &prev;
  added.readers = nullptr;
  added.older = root_.older;
  added.newer = &root_;
  added.older->newer = root_.older = &added;
  added.leader = added.successor = nullptr;
  added.index = ++thread_sizes_.steps[thread];
  added.link = added.index == 1 ? &heads_[thread] : &threads_[thread].back()->successor;
  *added.link = &added;
  threads_[thread].push_back(&added);

  ++size_;
  return added;
}

event& graph::append_write_half(event& read) {
  event& write = append(read.thread, read, read.act, event_kind::write, read.loc);
  write.rmw = true;
  write.type = read.type;
  write.success_site = read.success_site;
  finish_write(write, value_written_by(read), read.mode);
  if (const vector_clock* continued = read.source->released; continued != nullptr) {
    write.released = write.released != nullptr ? &join_of(*write.released, *continued) : continued;
  }
  return write;
}

void graph::read_from(event& read, event& source, std::uint8_t variant) {
  read.source = &source;
  read.value = source.value;
  read.variant = variant;
  read.rmw = writes_after_reading(read, source.value, variant);
  read.mode = read.rmw ? read.success_mode : read.failure_mode;
  read.hb = read.prev->hb;
  read.past = read.prev->past;
  if (!in_past(source, read)) {
    vector_clock& past = join_of(*read.past, *source.past);
    past.raise(source.thread, source.index);
    read.past = &past;
  }
  if ((read.mode & mode::acquire) != 0 && source.released != nullptr) {
    read.hb = &join_of(*read.hb, *source.released);
  }
  restore_source(read);
}

void graph::touch(event& toucher, event& source) {
  toucher.source = &source;
  attach_reader(toucher);
  ++toucher.loc->touches;
}

void graph::forget_source(event& read) {
  detach_reader(read);
  sc_events_ -= read.is_sc() ? 1 : 0;
}

void graph::restore_source(event& read) {
  attach_reader(read);
  sc_events_ += read.is_sc() ? 1 : 0;
}

void graph::place(event& write, std::uint32_t slot) {
  write.co_index = slot;
  write.plain_base = is_plain(write.act) ? &write : write.loc->co[slot - 1]->plain_base;
  insert_in_co(write);
}

void graph::unplace(event& write) {
  erase_from_co(write);
  write.co_index = 0;
}

void graph::finish_write(event& write, std::uint64_t value, std::uint8_t write_mode) {
  write.value = value;
  set_mode(write, write_mode);
  if ((write_mode & mode::release) != 0) {
    vector_clock& released = copy_of(*write.hb);
    released.steps[write.thread] = write.index;
    write.released = &released;
  } else {
    write.released = is_atomic(write.act) ? write.fenced : nullptr;
  }
}

void graph::finish_fence(event& fence, std::uint8_t fence_mode) {
  set_mode(fence, fence_mode);
  vector_clock& hb = copy_of(*fence.hb);
  fence.hb = &hb;
  // Acquires for the relaxed reads since the thread's last acquire fence.
  for (const event* earlier = &fence; (fence_mode & mode::acquire) != 0 && !earlier->first;) {
    earlier = earlier->prev;
    if (earlier == &root_) break;
    if (earlier->act == action::fence && (earlier->mode & mode::acquire) != 0) break;
    if (earlier->kind != event_kind::read || !is_atomic(earlier->act)) continue;
    if (const vector_clock* released = earlier->source->released; released != nullptr) {
      hb.assign_join(hb, *released, quads_);
    }
  }
  if ((fence_mode & mode::release) != 0) {
    vector_clock& released = copy_of(hb);
    released.steps[fence.thread] = fence.index;
    fence.fenced = &released;
  }
  if (fence.is_sc()) {
    fence.last_sc_fence = fence.index;
    ++sc_fences_;
  }
}

void graph::finish_spawn(event& spawn, thread_set children, bool alone) {
  spawn.expected = children;
  thread_count_ = std::max(thread_count_, static_cast<int>(std::bit_width(children)));
  // Wider entries of the clocks already made are still the zeros that they began as.
  quads_ = (thread_count_ + 3) / 4;
  vector_clock& hb = copy_of(*spawn.hb);
  vector_clock& past = spawn.past == spawn.hb ? hb : copy_of(*spawn.past);
  hb.steps[spawn.thread] = past.steps[spawn.thread] = spawn.index;
  spawn.hb = &hb;
  spawn.past = &past;
  if (alone) spawn.settled = &hb;
}

void graph::finish_join(event& join, thread_set children, bool alone) {
  vector_clock& hb = copy_of(alone ? thread_sizes_ : *join.hb);
  join.hb = &hb;
  if (alone) {
    join.past = join.settled = &hb;
    return;
  }
  vector_clock& past = copy_of(*join.past);
  join.past = &past;
  for (; children != 0; children &= children - 1) {
    const event& last = *threads_[std::countr_zero(children)].back();
    hb.assign_join(hb, *last.hb, quads_);
    past.assign_join(past, *last.past, quads_);
    hb.raise(last.thread, last.index);
    past.raise(last.thread, last.index);
  }
}

void graph::finish_follow(event& follow, const event& leader) {
  const event& whole = leader.kind == event_kind::read && leader.rmw ? *leader.successor : leader;
  vector_clock& past = join_of(*follow.past, *whole.past);
  past.raise(whole.thread, whole.index);
  follow.past = &past;
  follow.leader = &leader;
}

void graph::unlink(event& hidden) {
  hidden.older->newer = hidden.newer;
  hidden.newer->older = hidden.older;
  *hidden.link = nullptr;
  threads_[hidden.thread].pop_back();
  --thread_sizes_.steps[hidden.thread];
  --size_;
  if (hidden.is_sc()) {
    --sc_events_;
    if (hidden.act == action::fence) --sc_fences_;
  }
  if (hidden.source != nullptr) {
    detach_reader(hidden);
    if (hidden.kind == event_kind::touch) --hidden.loc->touches;
  } else if (is_placed(hidden)) {
    erase_from_co(hidden);
  }
}

void graph::relink(event& hidden) {
  hidden.older->newer = hidden.newer->older = &hidden;
  *hidden.link = &hidden;
  threads_[hidden.thread].push_back(&hidden);
  ++thread_sizes_.steps[hidden.thread];
  ++size_;
  if (hidden.is_sc()) {
    ++sc_events_;
    if (hidden.act == action::fence) ++sc_fences_;
  }
  if (hidden.source != nullptr) {
    attach_reader(hidden);
    if (hidden.kind == event_kind::touch) ++hidden.loc->touches;
  } else if (is_placed(hidden)) {
    insert_in_co(hidden);
  }
}

void graph::cut_back(const event& kept, std::size_t clock_mark) {
  while (root_.older != &kept) unlink(*root_.older);
  events_.give_back_to(kept.stamp);
  clocks_.give_back_to(clock_mark);
}

vector_clock& graph::copy_of(const vector_clock& original) {
  vector_clock& copy = clocks_.take();
  copy.assign(original, quads_);
  return copy;
}

vector_clock& graph::join_of(const vector_clock& left, const vector_clock& right) {
  vector_clock& joined = clocks_.take();
  joined.assign_join(left, right, quads_);
  return joined;
}

void graph::set_mode(event& changed, std::uint8_t new_mode) {
  changed.mode = new_mode;
  sc_events_ += changed.is_sc() ? 1 : 0;
}

}  // namespace fencepost::detail::rc11
