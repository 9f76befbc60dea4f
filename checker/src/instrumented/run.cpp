#include "instrumented/run.hpp"

#include <algorithm>
#include <bit>
#include <system_error>

#include "instrumented/machine_code/traps.hpp"
#include "platform/thread_pointer.hpp"
#include "runtime/arena.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail {
namespace instrumented {
namespace {

constinit const char* users_compiler = "";
// For a new thread, whose own `active` is not yet set.
constinit run* searching = nullptr;

// Destructors may add more.
void run_destructors(std::vector<destructor>& pending) {
  while (!pending.empty()) {
    const destructor last = pending.back();
    pending.pop_back();
    last.run(last.object);
  }
}

}  // namespace

run::run(const search_request& request)
    : wrapped_body{[this] { run_whole_model(); }},
      explorer({body, request.model, request.search}),
      users_body_(request.body),
      home_thread_pointer_(platform::get_thread_pointer()) {
  instrumented_ = true;
  searching = this;
  states_[0].storage = &storage_of(0);
  model_memory::keeps_outside_blocks = true;
}

run::~run() {
  undo_.undo();
  model_memory::keeps_outside_blocks = false;
}

result run::search() {
  found_.memory = "all";
  found_.compiler = users_compiler;

  // A replay runs under a debugger, whose breakpoints these would be taken for.
  std::optional<unseen_code_traps> traps;
  if (!search_.schedule) traps.emplace();
  result found = explorer::search();
  std::erase_if(found.sites,
                [](const auto& site) { return site.second.place.file == library_file; });
  std::erase_if(found.synchronisations, [&](const auto& pair) {
    return !found.sites.contains(pair.first) || !found.sites.contains(pair.second);
  });
  return found;
}

[[gnu::noinline]] place run::find_caller() const {
  const std::uintptr_t direct = entry().return_address();
  const auto* const top = reinterpret_cast<const std::uintptr_t*>(current_->stack_top);
  for (const std::uintptr_t* frame = entry().frame;;) {
    if (is_users_code(frame[1])) return {nullptr, frame[1]};
    const auto* outer = reinterpret_cast<const std::uintptr_t*>(frame[0]);
    if (outer <= frame || outer + 2 > top) return {nullptr, direct};
    frame = outer;
  }
}

void run::switching_to(const thread& next) {
  self_ = &states_[next.number];
  platform::set_thread_pointer(&next == &home_ ? home_thread_pointer_
                                               : self_->storage->thread_pointer);
}

// What earlier runs left in dead stack slots would decide how soon a spin loop is recognised.
[[gnu::always_inline]] inline void run::clear_stack() {
  thread_state& me = self();
  if (me.deepest == nullptr) me.deepest = me.users_stack_top - 1024;
  const std::byte* bottom = me.deepest;
  __asm__ volatile(
      "leaq -128(%%rsp), %%rcx; subq %%rdi, %%rcx; jbe 1f; shrq $3, %%rcx; rep stosq; 1:"
      : "+D"(bottom)
      : "a"(0)
      : "rcx", "memory", "cc");
}

// `frame` is that of the function that goes on to call the user's.
void run::begin_thread(const void* frame) {
  thread_state& me = self();
  me.storage->reset();
  active = this;
  me.users_stack_top = static_cast<const std::byte*>(frame);
  me.only_replays =
      current_->next != nullptr && current_->events->back()->act == rc11::action::finish;
  if (!me.only_replays) clear_stack();
  me.loops.start();
  me.plain_budget = plain_accesses_between_looks;
  me.unseen_accesses = 0;
  me.awaited.reset();
  me.weak_cas_follows = me.weak_cas_failed = false;
  me.destructors.clear();
  me.keys.clear();
  current_->after_plain_access = false;
  fencepost_second_stack = me.storage->second_stack_top;
  model_memory::entered = current_->arena;
}

void run::end_thread() {
  thread_state& me = self();
  run_destructors(me.destructors);
  for (auto& [key, value] : me.keys) {
    if (value == nullptr || key < first_key || key_destructors_[key - first_key] == nullptr)
      continue;
    key_destructors_[key - first_key](std::exchange(value, nullptr));
  }
}

void run::run_whole_model() {
  model_memory::entered = nullptr;
  undo_.undo();
  shadow_.clear();
  careful_ = describing_;
  library_threads_.clear();
  exit_handlers_.clear();
  key_destructors_.clear();
  recursive_holds_.clear();
  cited_.clear();
  begin_thread(__builtin_frame_address(0));
  users_body_();
  join_detached_threads();
  end_thread();
  run_destructors(exit_handlers_);
}

void run::start_team(team& started) {
  self().loops.changed();
  spawn(started);
  for (thread_set rest = started.members; rest != 0; rest &= rest - 1) {
    const int number = std::countr_zero(rest);
    states_[number].started_as = nullptr;
    if (states_[number].storage != nullptr) continue;
    const ordinary_heap scope;
    try {
      states_[number].storage = &storage_of(number);
    } catch (const std::system_error& error) {
      give_up(error.what());
    }
  }
}

void run::join_team(team& joined, place where) {
  self().loops.changed();
  join(joined, where);
  if (unjoined_ == 0) shadow_.clear();
}

// Each thread marks its finish, since any of them may start a thread that outlives the group.
void run::run_threads(const thread_group& group) {
  thread_group wrapped = group;
  wrapped.context = const_cast<thread_group*>(&group);
  wrapped.run = [](void* context, int index) {
    const auto& users = *static_cast<const thread_group*>(context);
    searching->begin_thread(__builtin_frame_address(0));
    users.run(users.context, index);
    this_run().end_thread();
  };
  team threads{wrapped, true};
  start_team(threads);
  join_team(threads, group.where);
}

int run::start_thread(void* (*function)(void*), void* argument) {
  library_thread* added = nullptr;
  {
    const ordinary_heap scope;
    added = &library_threads_.emplace_back(function, argument, caller());
  }
  added->group.run = [](void* context, int /*index*/) {
    auto& own = *static_cast<library_thread*>(context);
    searching->begin_thread(__builtin_frame_address(0));
    own.argument = own.function(own.argument);
    this_run().end_thread();
  };
  start_team(added->members);
  added->spawned_by = current_->last;
  const int number = std::countr_zero(added->members.members);
  states_[number].started_as = added;
  return number;
}

void* run::join_thread(int number) {
  const bool known = number > 0 && number < thread_numbers && number != current_->number;
  library_thread* joined = known ? std::exchange(states_[number].started_as, nullptr) : nullptr;
  if (joined == nullptr || (unjoined_ & thread_bit(number)) == 0) {
    fail(failure_kind::misuse, "pthread_join of a thread that cannot be joined", caller());
  }
  join_team(joined->members, caller());
  return joined->argument;
}

// An execution is complete only when all its threads are. Joining one may bring others to light.
void run::join_detached_threads() {
  while (unjoined_ != 0) {
    const auto known = std::find_if(states_.begin(), states_.end(), [&](const thread_state& each) {
      return each.started_as != nullptr && (each.started_as->members.members & unjoined_) != 0 &&
             rc11::happens_before(*each.started_as->spawned_by, *current_->last);
    });
    if (known == states_.end()) fail(failure_kind::misuse, "a thread outlives the model", nowhere);
    join_team(std::exchange(known->started_as, nullptr)->members, nowhere);
  }
}

void run::at_thread_exit(destructor added) {
  const ordinary_heap scope;
  self().destructors.push_back(added);
}

void run::at_exit(destructor added) {
  const ordinary_heap scope;
  exit_handlers_.push_back(added);
}

std::size_t run::create_key(void (*destroy)(void*)) {
  const ordinary_heap scope;
  key_destructors_.push_back(destroy);
  return first_key + key_destructors_.size() - 1;
}

void*& run::value_of_key(std::size_t key) {
  const ordinary_heap scope;
  return self().keys[key];
}

}  // namespace instrumented

compiler_note::compiler_note(const char* name) noexcept { instrumented::users_compiler = name; }

std::unique_ptr<model_run> make_instrumented_run(const search_request& request) {
  return std::make_unique<instrumented::run>(request);
}

}  // namespace fencepost::detail
