#include "exact/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "runtime/model_memory.hpp"

namespace fencepost::detail::exact {

scheduler::scheduler(graph& replayed) {
  for (int number = 0; number < thread_numbers; ++number) {
    threads_[number].number = number;
    threads_[number].bit = thread_bit(number);
  }
  use(replayed);
}

void scheduler::use(graph& replayed) {
  graph_ = &replayed;
  for (model_thread& each : threads_) {
    each.events = &replayed.events_of(each.number);
    each.next = nullptr;
  }
}

run_end scheduler::run(const thread_order* order) {
  order_ = order;
  run_start_ = tick_;
  replay_end_ = tick_ + graph_->size();
  for (const int number : each_thread(std::exchange(blocked_, 0))) waits_[number] = {};
  const int count = graph_->thread_count();
  for (int number = 0; number < count; ++number) threads_[number].next = graph_->first_of(number);
  runnable_ = thread_bit(0);
  waiting_ = unjoined_ = pruned_by_ = parked_ = hurrying_ = hurried_ = 0;
  ++runs_;
  lost_thread_.reset();
  threads_[0].begin_after(graph_->root());
  yield_to(threads_[0]);
  return end_;
}

// Ends the run if no thread may go on.
model_thread& scheduler::next_thread() {
  thread_set candidates = runnable_;
  if (tick_ < replay_end_) {
    for (const int number : each_thread(candidates & ~waiting_)) {
      model_thread& candidate = threads_[number];
      // The next event may belong to a later thread with the same number.
      const event* next = candidate.next;
      if (next == nullptr || is_ready(*next) || next->prev != candidate.last) return candidate;
    }
    lost_thread_ = current_->number;
    end_run(run_end::failed);
  }
  if (order_ != nullptr) [[unlikely]] {
    candidates = order_->next_threads(runnable_, waiting_);
  }
  if (hurried_ != 0) candidates = hurried_;
  if (candidates == 0) {
    if (parked_ == 0) end_run(run_end::blocked);
    runnable_ = candidates = parked_ & -parked_;
  }
  return threads_[*each_thread(candidates)];
}

void scheduler::yield_to(model_thread& next) {
  const ordinary_heap until_resumed;
  std::exchange(current_, &next)->fiber.switch_to(next.fiber);
}

[[gnu::flatten]] void scheduler::yield() {
  model_thread& next = next_thread();
  if (&next != current_) yield_to(next);
}

void scheduler::wait_for_turn() {
  if (!must_wait_for_turn()) return;
  const thread_set me = current_->bit;
  waiting_ |= me;
  yield();
  waiting_ &= ~me;
}

bool scheduler::park(const location& loc, bool hurries) {
  const thread_set me = current_->bit;
  current_->parked_on = &loc;
  parked_ |= me;
  if (hurries) hurrying_ |= me;
  sleep();
  const bool is_written = (parked_ & me) == 0;
  for (thread_set* each : {&parked_, &hurrying_, &hurried_}) *each &= ~me;
  return is_written;
}

void scheduler::unpark(const location& written) {
  for (const int number : each_thread(parked_)) {
    if (threads_[number].parked_on != &written) continue;
    parked_ &= ~thread_bit(number);
    runnable_ |= thread_bit(number);
    hurried_ |= hurrying_ & thread_bit(number);
  }
}

void scheduler::sleep() {
  runnable_ &= ~current_->bit;
  yield();
}

void scheduler::block(const thread_wait& wait) {
  waits_[current_->number] = wait;
  blocked_ |= current_->bit;
  exit();
}

void scheduler::exit() {
  runnable_ &= ~current_->bit;
  exit_to(next_thread());
}

void scheduler::end_run(run_end why) {
  end_ = why;
  exit_to(outside_);
}

void scheduler::prune() {
  pruned_by_ = current_->bit;
  end_run(run_end::pruned);
}

void scheduler::exit_to(model_thread& next) {
  model_memory::enter(nullptr);
  std::exchange(current_, &next)->fiber.exit_to(next.fiber);
}

void scheduler::pretend_to_run() {
  run_start_ = tick_;
  std::array<std::uint32_t, thread_numbers> done{};
  for (event* step = graph_->root().newer; step->index != 0 && graph_->is_frozen(*step);
       step = step->newer) {
    step->ran = ++tick_;
    ++done[step->thread];
  }
  const auto can_run = [&](const event& step) {
    for (int number = 0; number < graph_->thread_count(); ++number) {
      if (number != step.thread && (*step.porf)[number] > done[number]) return false;
    }
    return true;
  };
  for (std::uint64_t before = tick_ + 1; before != tick_;) {
    before = tick_;
    for (int number = 0; number < graph_->thread_count(); ++number) {
      const event_list& steps = graph_->events_of(number);
      while (done[number] < steps.size() && can_run(*steps[done[number]])) {
        steps[done[number]++]->ran = ++tick_;
      }
    }
  }
}

std::vector<const event*> scheduler::steps_in_order() const {
  std::vector<const event*> found;
  for (const event& step : *graph_) {
    if (has_run(step)) found.push_back(&step);
  }
  std::sort(found.begin(), found.end(),
            [](const event* left, const event* right) { return left->ran < right->ran; });
  return found;
}

}  // namespace fencepost::detail::exact
