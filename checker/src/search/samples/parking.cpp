#include "search/samples/parking.hpp"

#include <algorithm>

namespace fencepost::detail::exact {
namespace {

bool is_by_chance(const event* step) {
  return step->op == operation::choice || step->op == operation::pick || step->spurious;
}

bool has_missed_a_value(const event* step) {
  if (step->kind != event_kind::read) return false;
  const event& latest = *step->loc->co.back();
  return latest.thread != step->thread && latest.value != step->value;
}

}  // namespace

void parked_threads::begin_run() {
  for (int thread = 0; thread < graph_.thread_count(); ++thread) {
    records_[thread].turn_length = records_[thread].resumed_at = 0;
  }
  waiting_ = sleeping_ = spinning_ = 0;
  woken_to_block_ = 0;
  has_seen_notify_ = is_stopping_ = has_left_threads_behind_ = false;
  note_progress();
}

void parked_threads::note_progress() {
  stuck_ = 0;
  alone_ = -1;
  idle_turns_ = 0;
}

void parked_threads::wait(const event& read, const event& source) {
  records_[read.thread].read = &read;
  records_[read.thread].source = &source;
  waiting_ |= thread_bit(read.thread);
  if (read.waits_by(wait_rule::while_equal)) sleeping_ |= thread_bit(read.thread);
}

bool parked_threads::spin(int thread, std::uint32_t mark) {
  record& own = records_[thread];
  // A loop is seen to repeat at each of its reads, and it has yet to finish the new turn.
  if (mark < own.resumed_at) return false;
  const bool was_alone = thread == alone_ && mark == own.resumed_at;
  const std::span<event* const> turn = graph_.events_of(thread).after(mark);
  own.resumed_at = graph_.events_of(thread).size();
  own.turn_length = turn.size();
  own.watched.clear();
  for (const event* step : turn) {
    if (step->source != nullptr) own.watched.push_back(step->loc);
  }
  if (std::ranges::any_of(turn, has_missed_a_value)) {
    note_progress();
    return false;
  }
  spinning_ |= thread_bit(thread);
  if (was_alone) {
    if (std::ranges::none_of(turn, is_by_chance)) stuck_ |= thread_bit(thread);
    alone_ = -1;
    ++idle_turns_;
  }
  return true;
}

bool parked_threads::is_retry(const event& read) const {
  const record& own = records_[read.thread];
  return read.index <= own.resumed_at + own.turn_length &&
         std::ranges::find(own.watched, read.loc) != own.watched.end();
}

bool parked_threads::note_step(const event& step) {
  if (step.thread != alone_) note_progress();
  const bool notifies = step.op == operation::notify_one || step.op == operation::notify_all;
  has_seen_notify_ = has_seen_notify_ || notifies;
  if (all() == 0) return false;
  if (step.kind == event_kind::write) return wake(woken_by_write(step)) != 0;
  return notifies && wake(woken_by_notify(step)) != 0;
}

// Loops that poll under one mutex would otherwise wake each other for ever.
bool parked_threads::wakes_spinners(const event& write) const {
  if (write.rmw && write.value == write.prev->value) return false;
  const record& writer = records_[write.thread];
  return write.atomicity != atomicity::internal ||
         write.index > writer.resumed_at + writer.turn_length;
}

thread_set parked_threads::woken_by_write(const event& write) const {
  thread_set woken = 0;
  for (const int thread : each_thread(waiting_ & ~sleeping_)) {
    const event& read = *records_[thread].read;
    if (read.loc == write.loc && !blocks(read, write)) woken |= thread_bit(thread);
  }
  for (const int thread : each_thread(wakes_spinners(write) ? spinning_ : 0)) {
    const std::vector<const location*>& watched = records_[thread].watched;
    if (std::ranges::find(watched, write.loc) != watched.end()) woken |= thread_bit(thread);
  }
  return woken;
}

// A notify can end a wait only if a later write than the one waited on happens before it.
thread_set parked_threads::woken_by_notify(const event& notify) {
  const std::vector<event*>& co = notify.loc->co;
  thread_set woken = 0;
  for (const int thread : each_thread(sleeping_)) {
    const record& sleeper = records_[thread];
    if (sleeper.read->loc == notify.loc &&
        std::any_of(co.begin() + sleeper.source->co_index + 1, co.end(),
                    [&](const event* write) { return happens_before(*write, notify); })) {
      woken |= thread_bit(thread);
    }
  }
  if (woken == 0 || notify.op == operation::notify_all) return woken;
  return thread_bit(random_.one_of(woken));
}

thread_set parked_threads::wake(thread_set threads) {
  waiting_ &= ~threads;
  sleeping_ &= ~threads;
  spinning_ &= ~threads;
  return threads;
}

// A wait may see a new value with no notify, as it would have had it begun later.
void parked_threads::note_settling() {
  for (const int thread : each_thread(sleeping_)) {
    const event& source = *records_[thread].source;
    if (&source != source.loc->co.back()) wake(thread_bit(thread));
  }
  wake(spinning_);
  for (int thread = 0; thread < graph_.thread_count(); ++thread) records_[thread].watched.clear();
  note_progress();
}

thread_set parked_threads::wake_when_idle() {
  // A loop that makes a choice in each turn may yet end, but not for certain.
  constexpr int most_idle_turns = 128;
  if (!is_stopping_) {
    if (alone_ >= 0) note_progress();
    const thread_set doubtful = spinning_ & ~stuck_;
    if (doubtful != 0 && idle_turns_ < most_idle_turns) {
      alone_ = random_.one_of(doubtful);
      return wake(thread_bit(alone_));
    }
    is_stopping_ = true;
  }
  // Only a sleeper can call the stop off, so those go first.
  const thread_set next = sleeping_ != 0 ? sleeping_ : all();
  ++woken_to_block_;
  return wake(next & -next);
}

void parked_threads::call_off_stop() {
  is_stopping_ = false;
  has_left_threads_behind_ = --woken_to_block_ != 0;
  note_progress();
}

}  // namespace fencepost::detail::exact
