#include "search/cycles/core_run.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

namespace fencepost::detail::exact {
namespace {

// Half of the room between two ranks is for extra stores, and half for chains of updates.
constexpr std::uint64_t extra_rank_step = std::uint64_t{1} << core_step::rank_shift / 2;

}  // namespace

void core_run::prepare(const core& followed, probe* asked) {
  graph_.clear();
  followed_ = &followed;
  probe_ = asked;
  steps_.steps = followed.steps;
  records_.assign(followed.size(), {});
  order_.clear();
  step_by_stamp_.clear();
  unlinked_.clear();
  for (thread_state& thread : threads_) {
    thread.left.clear();
    thread.has_extra_step = thread.has_new_write = false;
  }
  with_steps_ = needed_ = 0;
  for (int index = followed.size() - 1; index >= 0; --index) {
    threads_[followed[index].thread].left.push_back(index);
    with_steps_ |= thread_bit(followed[index].thread);
    if (followed[index].kind == event_kind::join) needed_ |= followed[index].children;
  }
}

void core_run::prepare_whole(const core& followed) {
  prepare(followed);
  needed_ = ~thread_set{0};
}

int core_run::find_step(const announcement& next) const {
  const std::vector<int>& left = threads_[next.thread].left;
  int alike = core_step::none;
  int nearest = core_step::none;
  for (std::size_t place = left.size(); place > 0; --place) {
    const int index = left[place - 1];
    const core_step& step = steps_[index];
    // A core that was stored has no addresses, and can only be followed step by step.
    if (!followed_->has_addresses) return step.op == next.op ? index : core_step::none;
    const bool is_same_access = step.op == next.op && step.access.address == next.address;
    if (is_same_access && step.at == next.at) return index;
    // The other arm of a branch in this turn of a loop is nearer than the same arm in the next.
    if (nearest != core_step::none && has_come_round(step))
      return alike != core_step::none ? alike : nearest;
    if (!is_same_access) continue;
    if (nearest == core_step::none) nearest = index;
    if (alike == core_step::none && step.access.operand == next.operand) alike = index;
  }
  return alike;
}

// Whether the thread has already taken a step from the same site.
bool core_run::has_come_round(const core_step& later) const {
  return later.at != nullptr && std::any_of(order_.begin(), order_.end(), [&](int index) {
           return steps_[index].thread == later.thread && steps_[index].at == later.at;
         });
}

bool core_run::announce(const announcement& next) {
  if (!is_core_step(next.op)) return false;
  threads_[next.thread].announced = find_step(next);
  threads_[next.thread].pending_site = next.at;
  return true;
}

// Threads first run up to their next operation. Then the earliest step goes, and before it any
// extra one.
thread_set core_run::next_threads(thread_set runnable, thread_set waiting) const {
  if (probe_ != nullptr && probe_->awaited.empty() && probe_->steps_after == 0) return 0;
  if (const thread_set under_way = runnable & ~waiting & (with_steps_ | needed_)) return under_way;
  thread_set first = 0;
  int earliest = std::numeric_limits<int>::max();
  for (const int thread : each_thread(runnable & with_steps_)) {
    if (threads_[thread].announced >= earliest) continue;
    earliest = threads_[thread].announced;
    first = thread_bit(thread);
  }
  return first;
}

bool core_run::has_steps_for(int thread) const {
  return probe_ == nullptr && !threads_[thread].has_extra_step && !threads_[thread].left.empty();
}

thread_set core_run::children(int thread) const {
  const int index = threads_[thread].announced;
  // A spawn that the core lacks could take numbers that it needs later, so that one is refused.
  return index != core_step::none ? steps_[index].children : thread_bit(0);
}

int core_run::begin_step(event& added) {
  int& index = threads_[added.thread].announced;
  if (index == core_step::none) {
    index = steps_.size();
    threads_[added.thread].has_extra_step = true;
    steps_.steps.push_back({.thread = added.thread, .kind = added.kind, .is_extra = true});
    records_.emplace_back();
  }
  records_[index].first_half = &added;
  return index;
}

int core_run::last_access(const event& access) const {
  const auto found = std::find_if(order_.rbegin(), order_.rend(), [&](int index) {
    const event& earlier = *records_[index].first_half;
    return earlier.thread == access.thread && earlier.loc == access.loc;
  });
  return found != order_.rend() ? *found : core_step::none;
}

// The latest that has run, or a later one that the thread has read early.
int core_run::latest_known_write(const event& access) const {
  const event& latest = *access.loc->co.back();
  const int ran = latest.is_plain() ? core_step::none : step_by_stamp_[latest.stamp];
  int seen = last_access(access);
  if (seen != core_step::none && !steps_[seen].writes) seen = steps_[seen].source;
  if (seen == core_step::none || records_[seen].write != nullptr) return ran;
  return ran == core_step::none || steps_.coherence_key(seen) > records_[ran].key ? seen : ran;
}

std::uint64_t core_run::rank_for_extra_store(const event& store) const {
  std::uint64_t after = 0;
  if (const int latest = latest_known_write(store); latest != core_step::none) {
    after = steps_.coherence_key(latest);
  } else {
    for (const core_step& step : followed_->steps) {
      if (step.is_read() && step.source == core_step::none &&
          step.access.address == store.loc->address) {
        after = std::max(after, step.rank);
      }
    }
  }
  return after - after % extra_rank_step + extra_rank_step;
}

// Whether the step wrote, although in the core it does not.
bool core_run::is_new_write(int step) const {
  return step != core_step::none && steps_[step].writes &&
         (step >= followed_->size() || (probe_ != nullptr && !(*followed_)[step].writes));
}

// The thread's own stores are as they are now, and all else is as the core has it.
std::uint64_t core_run::value_in_probe(const event& read, int index, const event* source) const {
  if (index == probe_->read) return probe_->value;
  const core_step& step = steps_[index];
  const bool is_extra = index >= followed_->size();
  const bool of_other = step.source != core_step::none && steps_[step.source].thread != read.thread;
  if (!is_extra && (of_other || source != nullptr)) return of_other ? step.value : source->value;
  const int own = last_access(read);
  if (own != core_step::none) return steps_[own].writes ? steps_[own].written : steps_[own].value;
  if (is_extra || step.source == core_step::none)
    return source != nullptr ? source->value : step.value;
  // Its own store was never made, so it sees what that would have overwritten.
  const std::uint64_t key = steps_.coherence_key(step.source);
  auto write = read.loc->co.rbegin();
  while (!(*write)->is_plain() && records_[step_by_stamp_[(*write)->stamp]].key > key) ++write;
  return (*write)->value;
}

// The nearest write that has run, going back along the chain of updates that the read's source
// ends.
event& core_run::stand_in_for(const event& read, int index) const {
  int length = 0;
  for (int write = steps_[index].source; write != core_step::none && ++length <= steps_.size();
       write = steps_[write].source) {
    event* const ran = records_[write].write;
    if (ran != nullptr && ran->loc == read.loc) return *ran;
  }
  return *read.loc->co.back()->plain_base;
}

// A read takes nothing older than what its thread last wrote or read there, and that is also what
// it takes in place of a CAS of its own thread that has failed.
void core_run::keep_up_with_thread(const event& read, int index) {
  const int last = last_access(read);
  if (last == core_step::none) return;
  core_step& step = steps_[index];
  const core_step& own = steps_[last];
  const bool reads_failure =
      step.source != core_step::none && steps_[step.source].thread == read.thread &&
      records_[step.source].first_half != nullptr && records_[step.source].write == nullptr;
  const std::uint64_t floor = own.writes ? steps_.coherence_key(last) : steps_.key_of_source(last);
  if (!reads_failure && steps_.key_of_source(index) >= floor) return;
  step.source = own.writes ? last : own.source;
  step.rank = own.rank;
  step.value = own.writes ? own.written : own.value;
}

void core_run::give_source(event& read, int index) {
  if (probe_ == nullptr && followed_->has_addresses && index < followed_->size()) {
    keep_up_with_thread(read, index);
  }
  core_step& step = steps_[index];
  // Its own thread has not made the write that it read, as when a retry is no longer needed.
  const bool lost_source = probe_ == nullptr && step.source != core_step::none &&
                           steps_[step.source].thread == read.thread &&
                           records_[step.source].write == nullptr;
  if (index >= followed_->size() || lost_source) {
    step.source = latest_known_write(read);
    if (step.source != core_step::none) step.value = steps_[step.source].written;
  } else if (threads_[read.thread].has_new_write) {
    const bool keeps_source = probe_ != nullptr && step.source != core_step::none &&
                              steps_[step.source].thread != read.thread;
    int own = last_access(read);
    if (probe_ != nullptr && own != core_step::none && !steps_[own].writes)
      own = steps_[own].source;
    if (is_new_write(own) && !keeps_source) step.source = own;
  }

  event* source = step.source == core_step::none ? read.loc->co.back()->plain_base
                                                 : records_[step.source].write;
  if (source != nullptr && source->loc != read.loc) source = nullptr;
  const std::uint64_t value = probe_ != nullptr   ? value_in_probe(read, index, source)
                              : source != nullptr ? source->value
                                                  : step.value;

  const std::uint8_t variant = step.variant < read.access.variants(value) ? step.variant : 0;
  if (source != nullptr && source->value == value) {
    graph_.read_from(read, *source, variant);
  } else {
    event& stand_in = stand_in_for(read, index);
    if (!read.access.may_be_overtaken() && stand_in.released != nullptr) {
      // It acquires from the release sequence that its source will continue.
      graph_.read_from(read, stand_in, 0);
      graph_.forget_source(read);
    }
    graph_.read_early(read, stand_in, value, variant);
    unlinked_.push_back(index);
  }
}

// Writes do not run in coherence order, but none goes before a plain write that has run.
void core_run::place(event& write, int index) {
  const std::uint64_t key = records_[index].key = steps_.coherence_key(index);
  const std::vector<event*>& co = write.loc->co;
  auto slot = static_cast<std::uint32_t>(co.size());
  while (!co[slot - 1]->is_plain() && records_[step_by_stamp_[co[slot - 1]->stamp]].key > key)
    --slot;
  graph_.place(write, slot);
  records_[index].write = &write;
  step_by_stamp_.resize(write.stamp + 1);
  step_by_stamp_[write.stamp] = index;
  if (index >= followed_->size() || !(*followed_)[index].writes)
    threads_[write.thread].has_new_write = true;
  if (probe_ != nullptr) return strike_out(write, index);
  std::erase_if(unlinked_, [&](int reader) {
    event& read = *records_[reader].first_half;
    if (reader == index || read.loc != write.loc) return false;
    const bool is_source = steps_[reader].source == index;
    // An early update continues this release sequence before the updates between them have run.
    if (is_source || (read.rmw && &stand_in_for(read, reader) == &write)) {
      graph_.link_early_read(read, write);
    }
    return is_source;
  });
}

// A write that is one of the core's steps stands for that step alone. An extra one stands for any
// with its operation, address and value, as when both arms of a branch make the same store.
void core_run::strike_out(const event& write, int step) {
  const core& before = *followed_;
  if (write.thread != before[probe_->read].thread || records_[probe_->read].first_half == nullptr) {
    return;
  }
  const auto reached = std::find_if(probe_->awaited.begin(), probe_->awaited.end(), [&](int index) {
    if (step < before.size()) return step == index;
    return before[index].op == write.op && before[index].access.address == write.loc->address &&
           before[index].written == write.value;
  });
  if (reached == probe_->awaited.end()) return;
  if (before[*reached].written == write.value) {
    probe_->unchanged.push_back(*reached);
    if (is_late(*reached)) probe_->late.push_back(*reached);
  }
  probe_->awaited.erase(reached);
}

bool core_run::is_turn(const core_step& step) const {
  const core_step& read = (*followed_)[probe_->read];
  return step.thread == read.thread && step.op == read.op && step.at == read.at;
}

// Whether the run has taken more turns than the core has before this write.
bool core_run::is_late(int write) const {
  const auto planned = followed_->steps.begin();
  return std::count_if(order_.begin(), order_.end(), [&](int index) {
           return is_turn(steps_[index]);
         }) > std::count_if(planned, planned + write, [&](const core_step& step) {
           return is_turn(step);
         });
}

// A value that leads to undefined behaviour says nothing of what the program does, unless it was
// the awaited write itself that went astray.
void core_run::note_faults(thread_set faulted) {
  if (probe_ == nullptr) return;
  const int thread = steps_[probe_->read].thread;
  probe_->faulted = (faulted & thread_bit(thread)) != 0;
  if (!probe_->faulted) return;
  for (const int index : probe_->awaited) {
    const site* const at = (*followed_)[index].at;
    if (at == nullptr || at != threads_[thread].pending_site) probe_->unchanged.push_back(index);
  }
}

void core_run::add_access(event& access) {
  if (access.is_plain()) {
    return graph_.place(access, static_cast<std::uint32_t>(access.loc->co.size()));
  }
  const int index = begin_step(access);
  if (access.kind == event_kind::read) {
    give_source(access, index);
    if (access.rmw) place(graph_.append_write_half(access), index);
    return;
  }
  if (index >= followed_->size()) steps_[index].rank = rank_for_extra_store(access);
  place(access, index);
}

void core_run::add_choice(event& choice) {
  const std::uint64_t wanted = steps_[begin_step(choice)].value;
  choice.value = wanted < choice.choice.alternatives ? wanted : 0;
  choice.spurious = choice.choice.is_spurious && choice.value != 0;
}

bool core_run::decide(event& added) {
  if (!is_core_step(added.op)) return true;
  const int index = begin_step(added);
  core_step& step = steps_[index];
  const core_step planned = std::exchange(step, step_of(added));
  step.source = planned.source;
  step.rank = planned.rank;
  step.is_extra = planned.is_extra;
  step.had_acquired_from = planned.had_acquired_from;
  step.may_fail_anew =
      planned.may_fail_anew || (followed_->has_addresses && step.writes && !planned.writes &&
                                step.access.rule.updates == update_rule::if_equal_weakly);
  order_.push_back(index);
  threads_[added.thread].pending_site = nullptr;
  std::vector<int>& left = threads_[added.thread].left;
  // What the thread has passed over it will not come back to.
  if (index < followed_->size()) left.erase(std::find(left.begin(), left.end(), index), left.end());
  const bool is_probed = probe_ != nullptr && steps_[probe_->read].thread == added.thread;
  if (is_probed && probe_->spared && probe_->spared->cas == index) {
    left.resize(left.size() - probe_->spared->count);
  }
  if (is_probed && probe_->awaited.empty() && probe_->steps_after > 0) {
    --probe_->steps_after;
    if (is_turn(step)) ++probe_->turns_after;
  }
  if (left.empty() && !is_probed) with_steps_ &= ~thread_bit(added.thread);
  return true;
}

std::optional<retries> core_run::spared_retries() const {
  const core& before = *followed_;
  const int thread = before[probe_->read].thread;
  std::vector<int> planned;
  std::vector<int> taken;
  for (int index = 0; index < before.size(); ++index) {
    if (before[index].thread == thread) planned.push_back(index);
  }
  std::copy_if(order_.begin(), order_.end(), std::back_inserter(taken),
               [&](int index) { return steps_[index].thread == thread; });
  for (auto cas = taken.begin(); cas != taken.end(); ++cas) {
    const core_step& step = steps_[*cas];
    if (*cas >= before.size() || !step.writes || before[*cas].writes) continue;
    const auto end_of_repeats = [&](const core& of, auto first, auto last) {
      return std::find_if(first, last, [&](int index) {
        return of[index].op != step.op || of[index].at != step.at ||
               of[index].access.address != step.access.address;
      });
    };
    const auto planned_cas = std::find(planned.begin(), planned.end(), *cas);
    const auto planned_end = end_of_repeats(before, planned_cas, planned.end());
    const auto taken_end = end_of_repeats(steps_, cas, taken.end());
    // A run that had nothing more to wait for may have stopped among them.
    if (taken_end == taken.end() && probe_->awaited.empty()) break;
    const auto were = static_cast<int>(planned_end - planned_cas) - 1;
    const auto are = static_cast<int>(taken_end - cas) - 1;
    if (are > 0 && are < were)
      return retries{.cas = *cas, .count = were - are, .last = planned_end[-1]};
  }
  return std::nullopt;
}

bool core_run::was_faithful() const {
  if (order_.size() != followed_->steps.size() || steps_.size() != followed_->size() ||
      !unlinked_.empty()) {
    return false;
  }
  for (int index = 0; index < steps_.size(); ++index) {
    const event& taken = *records_[index].first_half;
    if (order_[index] != index) return false;
    if (taken.kind != event_kind::read) continue;
    if (taken.value != taken.source->value) return false;
    // The order of the steps was chosen for these sources, and for which reads acquire.
    const core_step& planned = (*followed_)[index];
    if (followed_->has_addresses && (steps_[index].acquires() != planned.acquires() ||
                                     steps_[index].source != planned.source)) {
      return false;
    }
  }
  return true;
}

std::optional<core> core_run::taken() const {
  core found = steps_;
  for (const int index : order_) {
    core_step& step = found[index];
    const event& first_half = *records_[index].first_half;
    if (step.is_store() || (step.is_read() && step.source == core_step::none)) {
      step.rank = step_of(first_half).rank;
    }
    if (index < followed_->size() || !step.is_read() || !step.writes) continue;
    // An extra update takes the place of any other that had its source.
    int own_last = index;
    for (int later = index; later < found.size(); ++later) {
      if (found[later].thread == step.thread && found[later].writes &&
          found[later].access.address == step.access.address) {
        own_last = later;
      }
    }
    for (int other = 0; other < followed_->size(); ++other) {
      core_step& rival = found[other];
      if (rival.is_read() && rival.writes && rival.source == step.source &&
          rival.access.address == step.access.address) {
        rival.source = own_last;
      }
    }
  }
  if (!found.rearrange(order_)) return std::nullopt;
  found.pass_values_on();
  return found;
}

}  // namespace fencepost::detail::exact
