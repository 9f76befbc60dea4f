#include "search/samples/forward_run.hpp"

#include "runtime/model_memory.hpp"

namespace fencepost::detail::exact {
namespace {

// In steps. A sample that is no longer than the first never settles.
constexpr std::uint64_t longest_stretch = 2048;
constexpr std::uint32_t lengths_of_stretches = 5;  // each half the last
constexpr std::uint64_t steps_between_cuts = 16;

thread_set threads_of(const graph& built) { return thread_bit(built.thread_count()) - 1; }

}  // namespace

forward_run::forward_run(graph& built, memory_model searched, std::uint32_t spurious_limit)
    : graph_(built), spurious_limit_(spurious_limit), sources_(built, searched, random_) {}

run_end forward_run::take(const sample_record& wanted, runner& model) {
  model_ = &model;
  taken_ = {.seed = wanted.seed, .expected_steps = wanted.expected_steps};
  limit_ = wanted.steps;
  random_ = random_numbers(wanted.seed);
  freedoms_ = sample_freedoms::draw(random_);
  style_ = sample_style::draw(random_, freedoms_, wanted.expected_steps);
  priorities_.begin(graph_.has_core() ? threads_of(graph_) : thread_bit(0));
  parked_.begin_run();
  sources_.begin_run();
  settles_at_ = longest_stretch;
  forgets_at_ = 0;
  must_end_ = false;
  return model.run_sample(*this);
}

bool forward_run::can_be_listed(std::size_t max_steps) const {
  if (graph_.has_core()) return true;
  if (is_long()) return false;
  for (const event& step : graph_) {
    if (step.steps > max_steps) return false;
  }
  return true;
}

// Each of those steps is at most two events, so none of them is ever forgotten.
bool forward_run::shows_newest_step() const {
  return taken_.steps + forgetting::newest_kept / 2 > limit_;
}

// A thread may get here before the others have replayed their part of a core.
bool forward_run::announce(const announcement& next) {
  if (taken_.steps >= settles_at_ && !parked_.is_stopping()) settle();
  return priorities_.is_preempted(next.thread) || graph_.has_core();
}

[[gnu::noinline]] void forward_run::settle() {
  must_end_ = graph_.has_core() || parked_.has_left_threads_behind() || !model_->may_go_on();
  if (must_end_) return;
  sources_.settle();
  parked_.note_settling();
  if (graph_.size() >= forgets_at_) {
    forgetting_.drop_old_events();
    forgets_at_ = 2 * graph_.size() + longest_stretch;
  }
  begin_stretch(longest_stretch >> random_.below(lengths_of_stretches));
}

// The graph's own count of threads includes those of earlier runs, and must not matter.
void forward_run::begin_stretch(std::uint64_t length) {
  settles_at_ = taken_.steps + length;
  style_ = sample_style::draw(random_, freedoms_, length);
  thread_set begun = 0;
  for (const int thread : each_thread(threads_of(graph_))) {
    if (graph_.events_of(thread).size() != 0) begun |= thread_bit(thread);
  }
  priorities_.begin(begun);
}

thread_set forward_run::next_threads(thread_set runnable, thread_set waiting) const {
  thread_set candidates = runnable & ~parked_.all();
  if (candidates == 0) candidates = parked_.wake_when_idle();
  return candidates != 0 ? thread_bit(priorities_.pick(candidates, waiting)) : 0;
}

void forward_run::add_access(event& access) {
  if (access.kind == event_kind::read) return add_read(access);
  sources_.place(access, random_.one_in(style_.early_write_odds));
}

void forward_run::add_read(event& read) {
  const bool may_be_old = random_.one_in(style_.old_read_odds) && !parked_.is_retry(read);
  if (event* const old = may_be_old ? sources_.older_source(read) : nullptr) {
    // A notify that has already been made might have ended a wait on an old value.
    const bool may_sleep = read.waits_by(wait_rule::while_equal) && !parked_.has_seen_notify();
    if (blocks(read, *old) ? may_sleep && wait_at(read, *old) : try_source(read, *old)) return;
  }
  for (;;) {
    event& latest = *read.loc->co.back();
    event* const source = blocks(read, latest) ? sources_.passed_state(read) : &latest;
    if ((source != nullptr && try_source(read, *source)) || wait_at(read, latest)) return;
  }
}

bool forward_run::try_source(event& read, event& source) {
  std::uint32_t variant = 0;
  if (const std::uint8_t variants = read.access.variants(source.value); variants > 1) {
    const bool may_fail = read.access.rule.updates == update_rule::if_equal_weakly;
    variant =
        may_fail ? static_cast<std::uint32_t>(happens_spuriously(read)) : random_.below(variants);
  }
  return sources_.try_source(read, source, static_cast<std::uint8_t>(variant));
}

// Returns true if the sample is stopping, and the read now has a source that blocks it.
bool forward_run::wait_at(event& read, event& source) {
  parked_.wait(read, source);
  graph_.withdraw(read);
  model_->give_way();
  graph_.put_back(read);
  if (!parked_.is_stopping()) return false;
  // While it was out of the graph, others may have done what rules out its sleeping on that write.
  event& blocking = read.waits_by(wait_rule::while_equal) ? source : *read.loc->co.back();
  if (sources_.try_source(read, blocking, 0)) return true;
  parked_.call_off_stop();
  return false;
}

bool forward_run::happens_spuriously(const event& step) {
  return step.spurious_spent < spurious_limit_ && random_.one_in(freedoms_.spurious_odds);
}

void forward_run::add_choice(event& choice) {
  const std::uint32_t alternatives = choice.choice.alternatives;
  if (choice.choice.is_spurious) {
    choice.spurious = alternatives > 1 && happens_spuriously(choice);
    choice.value = choice.spurious ? 1 + random_.below(alternatives - 1) : 0;
  } else if (choice.op == operation::timeout) {
    choice.value = random_.one_in(freedoms_.timeout_odds) ? 1 : 0;
  } else {
    choice.value = random_.below(alternatives);
  }
}

bool forward_run::decide(event& added) {
  taken_.fingerprint =
      (taken_.fingerprint ^ (added.thread << 8 | static_cast<unsigned>(added.op))) * 16777619 + 1;
  const event& last = graph_.newest();
  if (last.kind == event_kind::write && (!last.rmw || last.value != added.value)) {
    priorities_.note_change_of_value();
  }
  if (added.kind == event_kind::spawn) priorities_.add(added.threads.children);
  if (parked_.note_step(last)) priorities_.note_wake();
  if (taken_.steps % steps_between_cuts == steps_between_cuts - 1) sources_.add_cut();
  return ++taken_.steps <= limit_ && !must_end_;
}

bool forward_run::takes_another_turn(int thread, std::uint32_t mark) {
  const ordinary_heap scope;
  // A turn that began before the settling may be forgotten in part.
  if (sources_.is_settled(thread, mark + 1) || !parked_.spin(thread, mark)) return true;
  model_->give_way();
  return !parked_.is_stopping();
}

}  // namespace fencepost::detail::exact
