#include "instrumented/threads/lifecycle.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "instrumented/reductions/foresight.hpp"
#include "platform/stack.hpp"
#include "platform/thread_pointer.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Destructors may add more.
void run_destructors(std::vector<destructor>& pending) {
  while (!pending.empty()) {
    const destructor last = pending.back();
    pending.pop_back();
    last.run(last.object);
  }
}

void end_thread_locals() {
  run_destructors(this_thread().destructors);
  run_destructors(this_thread().late_destructors);
}

// What the thread gave to pthread_exit(), or null.
template <class Function>
[[gnu::always_inline]] inline void* run_until_exit(Function function) {
  try {
    function();
    return nullptr;
  } catch (const thread_exit& exited) {
    return exited.value;
  }
}

}  // namespace

thread_lifecycle::thread_lifecycle(model_run& model, exact::execution& run, plain_memory& memory)
    : model_(model), execution_(run), memory_(memory) {
  execution_.use_thread_pointer(std::nullopt, platform::get_thread_pointer());
  give_storage(0);
}

void thread_lifecycle::give_storage(int thread) {
  states_[thread].storage = &storage_of(thread);
  execution_.use_thread_pointer(thread, states_[thread].storage->thread_pointer);
}

// `frame` is that of the function that goes on to call the user's.
void thread_lifecycle::begin_thread(const void* frame) {
  const int number = execution_.current_thread();
  thread_state& me = states_[number];
  me.storage->reset();
  active = &model_;
  running_thread = &me;
  me.stack_top = std::to_address(execution_.stack().end());
  me.users_stack_top = static_cast<const std::byte*>(frame);
  me.only_replays = execution_.replays_to_its_end();
  if (!me.only_replays) {
    // What earlier runs left in dead stack slots would decide how soon a spin loop is recognised.
    if (me.deepest == nullptr) me.deepest = me.users_stack_top - 1024;
    platform::clear_stack_down_to(me.deepest);
  }
  me.loops.start(execution_.reduces() ? &foresight::of_program().live() : nullptr);
  me.recent.clear();
  me.labels.clear();
  me.plain_budget = thread_state::plain_accesses_between_looks;
  me.atomics = {};
  me.expected = {};
  me.polling = {};
  me.cleared_by_join = nullptr;
  me.destructors.clear();
  me.late_destructors.clear();
  memory_.lives().begin_thread(me);
  execution_.set_after_plain_access(false);
  fencepost_second_stack = me.storage->second_stack_top;
  model_memory::enter(model_memory::arena_of(number));
}

void thread_lifecycle::run_main(const std::function<void()>& body) {
  started_.clear();
  exit_handlers_.clear();
  last_handlers_.clear();
  states_[0].blocked_signals = 0;
  begin_thread(__builtin_frame_address(0));
  if (__builtin_setjmp(after_exit_.data()) != 0) return;
  bool has_returned = false;
  run_until_exit([&] {
    body();
    has_returned = true;
  });
  end_thread_locals();
  // After pthread_exit() the process lives until its last thread ends.
  if (has_returned) run_known_exit_handlers();
  if (has_returned && ends_as_process_) model_.context().state.note_exit();
  end_other_threads();
}

void thread_lifecycle::end_other_threads() {
  join_detached_threads();
  run_known_exit_handlers();
  run_destructors(last_handlers_);
}

void thread_lifecycle::exit_process(bool runs_handlers) {
  if (runs_handlers) {
    end_thread_locals();
    run_known_exit_handlers();
  } else {
    exit_handlers_.clear();
  }
  model_.context().state.note_exit();
  end_other_threads();
  __builtin_longjmp(after_exit_.data(), 1);
}

void thread_lifecycle::end_thread() {
  end_thread_locals();
  memory_.lives().end_thread();
}

// Handlers may add more. Whether a detached thread has added its own yet depends on the run.
void thread_lifecycle::run_known_exit_handlers() {
  const auto is_known = [&](const exit_handler& each) {
    return each.thread == 0 || execution_.known().includes(each.thread, each.step);
  };
  for (;;) {
    const auto last = std::find_if(exit_handlers_.rbegin(), exit_handlers_.rend(), is_known);
    if (last == exit_handlers_.rend()) return;
    const destructor handler = last->handler;
    exit_handlers_.erase(std::next(last).base());
    handler.run(handler.object);
  }
}

void thread_lifecycle::start_team(exact::team& started) {
  if (before_each_thread_ != nullptr) before_each_thread_();
  this_thread().loops.changed();
  execution_.spawn(started);
  for (const int number : each_thread(started.members())) {
    joinable_[number] = nullptr;
    states_[number].blocked_signals = this_thread().blocked_signals;
    if (states_[number].storage != nullptr) continue;
    const ordinary_heap scope;
    try {
      give_storage(number);
    } catch (const std::system_error& error) {
      execution_.give_up(error.what());
    }
  }
}

void thread_lifecycle::join_team(exact::team& joined, place where) {
  this_thread().loops.changed();
  execution_.join(joined, where);
  memory_.conduct().take_values();
  if (execution_.unjoined() == 0) memory_.forget_accesses();
}

// Each thread marks its finish, since any of them may start a thread that outlives the group.
void thread_lifecycle::run_group(const thread_group& group) {
  struct wrapping {
    thread_lifecycle& threads;
    const thread_group& users;
  } context{*this, group};
  thread_group wrapped = group;
  wrapped.context = &context;
  wrapped.run = [](void* given, int index) {
    const auto& own = *static_cast<const wrapping*>(given);
    own.threads.begin_thread(__builtin_frame_address(0));
    run_until_exit([&] { own.users.run(own.users.context, index); });
    own.threads.end_thread();
  };
  exact::team threads(wrapped, true);
  start_team(threads);
  join_team(threads, group.where);
}

int thread_lifecycle::start(void* (*function)(void*), void* argument, place where) {
  started_thread* added = nullptr;
  {
    const ordinary_heap scope;
    added = &started_.emplace_back(*this, function, argument, where);
  }
  added->group.run = [](void* context, int /*index*/) {
    auto& own = *static_cast<started_thread*>(context);
    own.threads.begin_thread(__builtin_frame_address(0));
    if (void* given = run_until_exit([&] { own.returned = own.function(own.argument); }))
      own.returned = given;
    own.threads.end_thread();
  };
  start_team(added->team);
  const int number = *each_thread(added->team.members());
  joinable_[number] = added;
  return number;
}

std::optional<void*> thread_lifecycle::join(int thread, place where) {
  const bool running =
      thread > 0 && thread < thread_numbers && (execution_.unjoined() & thread_bit(thread)) != 0;
  if (!running || thread == execution_.current_thread()) return std::nullopt;
  if (joinable_[thread] == nullptr || joinable_[thread]->is_detached) return std::nullopt;
  return join_started(thread, where);
}

void* thread_lifecycle::join_started(int thread, place where) {
  started_thread* const joined = std::exchange(joinable_[thread], nullptr);
  join_team(joined->team, where);
  return joined->returned;
}

bool thread_lifecycle::detach(int thread) {
  if (thread == 0) return true;
  const bool running = (execution_.unjoined() & thread_bit(thread)) != 0;
  return running && joinable_[thread] != nullptr &&
         !std::exchange(joinable_[thread]->is_detached, true);
}

std::optional<int> thread_lifecycle::number_of(pthread_t handle) const {
  for (int number = 0; number < thread_numbers; ++number) {
    if (states_[number].storage != nullptr && handle_of(number) == handle) return number;
  }
  return std::nullopt;
}

// Joining one may bring others to light.
void thread_lifecycle::join_detached_threads() {
  while (execution_.unjoined() != 0) {
    int known = 0;
    for (const int number : each_thread(execution_.unjoined())) {
      if (joinable_[number] == nullptr || !execution_.is_known(joinable_[number]->team)) continue;
      known = number;
      break;
    }
    if (known == 0) execution_.fail(failure_kind::misuse, "a thread outlives the model", nowhere);
    join_started(known, nowhere);
  }
}

void thread_lifecycle::at_exit(destructor added) {
  const ordinary_heap scope;
  exit_handlers_.push_back({added, execution_.current_thread(), execution_.steps_taken() + 1});
}

void thread_lifecycle::after_all_threads(destructor added) {
  const ordinary_heap scope;
  last_handlers_.push_back(added);
}

}  // namespace fencepost::detail::instrumented
