#include "graph/graph.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace fencepost::detail::exact {
namespace {

void give_value(event& read, std::uint64_t value, std::uint8_t variant) {
  read.value = value;
  read.variant = variant;
  read.rmw = read.access.writes_after(value, variant);
  read.mode = read.rmw ? read.access.rule.update_mode : read.access.rule.read_mode;
  read.spurious = variant != 0 && !read.rmw;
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
  root_.hb = root_.porf = root_.common_prefix = &zero_;
  root_.op = operation::spawn;
  root_.kind = event_kind::spawn;
  root_.older = root_.newer = &root_;
}

event& graph::append(int thread, event& prev, operation op, event_kind kind, location* loc) {
  event& added = events_.take();
  added.ran = 0;
  static_cast<lineage&>(added) = prev;
  static_cast<decision&>(added) = {};
  added.waits_for = last_frozen_;
  added.op = added.fast_op = op;
  added.kind = kind;
  added.atomicity = atomicity::none;
  added.thread = static_cast<std::uint8_t>(thread);
  added.revisitor = false;
  added.first = prev.thread != thread;
  added.spurious_spent = prev.spurious_spent + (prev.spurious ? 1 : 0);
  if (added.first) {
    added.release_fence = nullptr;
    added.open_reads = {};
    added.steps = added.last_sc_fence = added.spurious_spent = 0;
  }
  added.stamp = static_cast<std::uint32_t>(events_.used());
  added.co_index = 0;
  added.loc = loc;
  added.success_site = added.failure_site = nullptr;
  added.prev = &prev;
  added.prev_other_loc = loc != nullptr && prev.loc == loc ? prev.prev_other_loc : &prev;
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
  event& write = append(read.thread, read, read.op, event_kind::write, read.loc);
  write.rmw = true;
  write.atomicity = read.atomicity;
  write.access.type = read.access.type;
  write.access.rule.keeps_order = read.access.rule.keeps_order;
  write.access.rule.may_follow_free = read.access.rule.may_follow_free;
  write.access.rule.is_machine = read.access.rule.is_machine;
  write.success_site = read.success_site;
  finish_write(write, read.access.written_after(read.value, read.variant), read.mode);
  continue_release_sequence(write);
  return write;
}

void graph::continue_release_sequence(event& write_half) {
  const vector_clock* const continued = write_half.prev->source->released;
  if (continued == nullptr || write_half.prev->access.rule.ends_release_sequence) return;
  write_half.released =
      write_half.released != nullptr ? &join_of(*write_half.released, *continued) : continued;
}

void graph::read_from(event& read, event& source, std::uint8_t variant) {
  read.source = &source;
  read.waits_for = is_frozen(source) ? last_frozen_ : &source;
  give_value(read, source.value, variant);
  read.hb = read.prev->hb;
  read.porf = read.prev->porf;
  if (!in_porf_prefix(source, read)) {
    vector_clock& porf = join_of(*read.porf, *source.porf);
    porf.raise(source.thread, source.index);
    read.porf = &porf;
  }
  if (read.acquires() && source.released != nullptr) {
    read.hb = &join_of(*read.hb, *source.released);
  }
  restore_source(read);
}

void graph::read_early(event& read, event& stand_in, std::uint64_t value, std::uint8_t variant) {
  read.source = &stand_in;
  give_value(read, value, variant);
  restore_source(read);
}

void graph::link_early_read(event& read, event& source) {
  detach_reader(read);
  read.source = &source;
  attach_reader(read);
  for (const event* update = read.rmw ? &read : nullptr; update != nullptr;) {
    event& write = *update->successor;
    continue_release_sequence(write);
    update = write.readers;
    while (update != nullptr && !update->rmw) update = update->next_reader;
    if (update == &read) return;
  }
}

void graph::freeze(std::vector<event_pair> dependencies) {
  dependencies_ = std::move(dependencies);
  std::vector<std::pair<event*, vector_clock*>> prefixes;
  for (event* step = root_.newer; step != &root_; step = step->newer) {
    step->waits_for = last_frozen_;
    step->non_maximal = step->kind == event_kind::read;
    last_frozen_ = step;
    step->porf = prefixes.emplace_back(step, &copy_of(*step->porf)).second;
  }
  frozen_stamp_ = last_frozen_->stamp;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const auto& [step, porf] : prefixes) grew |= grow_prefix(*step, *porf);
  }
}

bool graph::grow_prefix(const event& step, vector_clock& porf) const {
  const vector_clock before = porf;
  const auto add = [&](const event& cause) {
    porf.assign_join(porf, *cause.porf, quads_);
    porf.raise(cause.thread, cause.index);
  };
  add(*step.prev);
  if (step.kind == event_kind::read) add(*step.source);
  if (step.kind == event_kind::join) {
    for (const int child : each_thread(step.threads.children)) {
      const std::uint32_t last = (*step.hb)[child];
      if (last != 0) add(*threads_[child][last - 1]);
    }
  }
  return porf.steps != before.steps;
}

void graph::read_passively(event& read, event& source) {
  read.source = &source;
  if (!is_frozen(source)) read.waits_for = &source;
  attach_reader(read);
  if (read.is_plain()) ++read.loc->passive_reads;
}

void graph::forget_source(event& read) {
  detach_reader(read);
  sc_events_ -= read.is_sc() ? 1 : 0;
}

void graph::restore_source(event& read) {
  attach_reader(read);
  sc_events_ += read.is_sc() ? 1 : 0;
}

void graph::clear_source(event& read) {
  forget_source(read);
  static_cast<decision&>(read) = {};
  read.hb = read.prev->hb;
  read.porf = read.prev->porf;
}

void graph::place(event& write, std::uint32_t slot) {
  write.co_index = slot;
  write.plain_base = write.is_plain() ? &write : write.loc->co[slot - 1]->plain_base;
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
    write.released = write.is_atomic() ? write.release_fence : nullptr;
  }
}

void graph::finish_fence(event& fence, std::uint8_t fence_mode) {
  set_mode(fence, fence_mode);
  if (fence_mode != mode::relaxed) fence.open_reads = {};
  vector_clock& hb = copy_of(*fence.hb);
  fence.hb = &hb;
  // Acquires for the relaxed reads since the thread's last acquire fence.
  for (const event* earlier = &fence; (fence_mode & mode::acquire) != 0 && !earlier->first;) {
    earlier = earlier->prev;
    if (earlier == &root_) {
      if (has_forgotten_) hb.assign_join(hb, unacquired_[fence.thread], quads_);
      break;
    }
    if (earlier->kind == event_kind::fence && earlier->acquires()) break;
    if (!earlier->is_atomic_read()) continue;
    if (const vector_clock* released = earlier->source->released; released != nullptr) {
      hb.assign_join(hb, *released, quads_);
    }
  }
  if ((fence_mode & mode::release) != 0) {
    vector_clock& released = copy_of(hb);
    released.steps[fence.thread] = fence.index;
    fence.release_fence = &released;
  }
  if (fence.is_sc()) {
    fence.last_sc_fence = fence.index;
    ++sc_fences_;
  }
}

void graph::finish_spawn(event& spawn, thread_set children, bool alone) {
  spawn.threads.children = children;
  thread_count_ = std::max(thread_count_, static_cast<int>(std::bit_width(children)));
  // Wider entries of the clocks already made are still the zeros that they began as.
  quads_ = (thread_count_ + 3) / 4;
  vector_clock& hb = copy_of(*spawn.hb);
  vector_clock& porf = spawn.porf == spawn.hb ? hb : copy_of(*spawn.porf);
  hb.steps[spawn.thread] = porf.steps[spawn.thread] = spawn.index;
  spawn.hb = &hb;
  spawn.porf = &porf;
  if (alone) spawn.common_prefix = &hb;
}

void graph::finish_join(event& join, thread_set children, bool alone) {
  join.threads.children = children;
  vector_clock& hb = copy_of(alone ? thread_sizes_ : *join.hb);
  join.hb = &hb;
  if (alone) {
    join.porf = join.common_prefix = &hb;
    return;
  }
  vector_clock& porf = copy_of(*join.porf);
  join.porf = &porf;
  for (const int child : each_thread(children)) {
    const event& last = *threads_[child].back();
    hb.assign_join(hb, *last.hb, quads_);
    porf.assign_join(porf, *last.porf, quads_);
    hb.raise(last.thread, last.index);
    porf.raise(last.thread, last.index);
  }
}

void graph::finish_follow(event& follow, const event& leader) {
  const event& whole = leader.kind == event_kind::read && leader.rmw ? *leader.successor : leader;
  vector_clock& porf = join_of(*follow.porf, *whole.porf);
  porf.raise(whole.thread, whole.index);
  follow.porf = &porf;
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
    if (hidden.kind == event_kind::fence) --sc_fences_;
  }
  if (hidden.source != nullptr) {
    detach_reader(hidden);
    if (hidden.is_plain()) --hidden.loc->passive_reads;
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
    if (hidden.kind == event_kind::fence) ++sc_fences_;
  }
  if (hidden.source != nullptr) {
    attach_reader(hidden);
    if (hidden.is_plain()) ++hidden.loc->passive_reads;
  } else if (is_placed(hidden)) {
    insert_in_co(hidden);
  }
}

void graph::withdraw(event& read) {
  unlink(read);
  events_.set_newest_aside();
  withdrawn_[read.thread] = &read;
}

void graph::put_back(event& read) {
  withdrawn_[read.thread] = nullptr;
  events_.make_newest(read);
  read.stamp = static_cast<std::uint32_t>(events_.used());
  read.older = root_.older;
  read.newer = &root_;
  relink(read);
}

void graph::cut_back(const event& kept, std::size_t clock_mark) {
  while (root_.older != &kept) unlink(*root_.older);
  events_.give_back_to(kept.stamp);
  clocks_.give_back_to(clock_mark);
}

void graph::clear_after_forgetting() {
  for (const event& step : *this) {
    if (step.loc == nullptr) continue;
    step.loc->co.resize(1);
    step.loc->initial.readers = nullptr;
    step.loc->passive_reads = 0;
  }
  for (event_list& steps : threads_) steps.clear();
  root_.older = root_.newer = &root_;
  heads_ = {};
  thread_sizes_ = {};
  unacquired_ = {};
  size_ = sc_events_ = sc_fences_ = 0;
  has_forgotten_ = false;
  locations_.skip_old_incarnations(false);
}

void graph::clear() {
  for (int thread = 0; thread < thread_count_; ++thread) {
    if (event* read = std::exchange(withdrawn_[thread], nullptr)) events_.make_newest(*read);
  }
  if (has_forgotten_) clear_after_forgetting();
  cut_back(root_, 0);
  has_machine_accesses_ = false;
  last_frozen_ = nullptr;
  frozen_stamp_ = 0;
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

}  // namespace fencepost::detail::exact
