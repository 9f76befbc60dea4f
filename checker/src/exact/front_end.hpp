// What a front end tells the engine of itself, and the forms of its requests.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fencepost/checked/runtime.hpp>

#include "graph/locations.hpp"

namespace fencepost::detail::exact {

// For a front end whose atomics and locks are neither constructed nor destroyed by operations.
class memory_reader {
 public:
  // Asked for each new access. Nothing for an object that is.
  virtual std::optional<object_in_memory> object_at(const void* address, value_type type) = 0;
  // Whether the plain accesses that the current thread has made since its read at this step could
  // be left out without losing a race.
  virtual bool has_only_reread_since(std::uint32_t step) = 0;

 protected:
  ~memory_reader() = default;
};

struct front_end_traits {
  std::string_view advice_on_spinning;  // ends "If that is a spin loop, "
  // Whether a weak CAS or a try_lock may fail spuriously while thread 0 runs alone.
  bool set_up_may_fail = false;
  bool bounds_endless_loops = false;  // see endless_loops.hpp; its search must be able to restart
};

// An access to a word that stands for a mutex or the like, and that the model cannot read itself.
struct internal_op {
  operation op;
  const void* address;
  value_kind object;
  read_rule rule{};
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
};

// A read that goes on by a transition.
struct transition_op {
  operation op = operation::library_call;
  const void* address;
  const transition* rule;
  value_type type{value_kind::condition, 1};
  // These three are for the transition to use.
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
  atomic_kind function = atomic_kind::exchange;
  bool waits = false;         // while it is impossible, or else only reads
  bool may_time_out = false;  // so a wait that does not end is no deadlock
  std::uint8_t read_mode = mode::relaxed;
  std::uint8_t update_mode = mode::relaxed;
  // The atomic operation that this is a step of, if any. It has that one's sites, and of the two
  // modes only what their orders allow. Fences apply to it.
  const atomic_op* part_of = nullptr;
  bool keeps_order = false;
  bool is_cas_failure = false;  // `part_of` is a load with a CAS's failure order
  bool ends_release_sequence = false;
  bool may_follow_free = false;
};

// Changes whenever its thread takes a step.
using progress_mark = const event*;

// The threads of one spawn. It must outlive them.
class team {
 public:
  // A join that leaves one thread running needs no event at the end of each of the others, since
  // everything happens before it. Any other needs `marks_finish`.
  team(const thread_group& group, bool marks_finish) : group_(group), marks_finish_(marks_finish) {}

  thread_set members() const { return members_; }

 private:
  friend class thread_table;

  const thread_group& group_;
  bool marks_finish_;
  int joiner_ = -1;
  thread_set members_ = 0;
  const event* spawn_ = nullptr;
};

// The steps of other threads that happen before a thread's next one.
class known_steps {
 public:
  explicit known_steps(const vector_clock& clock) : clock_(&clock) {}

  bool includes(int thread, std::uint32_t step) const { return step <= (*clock_)[thread]; }

 private:
  const vector_clock* clock_;
};

// An access that a front end found fault with.
struct access_report {
  const void* address;
  int thread;
  std::uint32_t step;  // the access itself if it is an operation, and else its thread's next
  bool is_operation;
  bool writes;
  place where;
};

// A last line for the message of a race.
struct race_advice {
  std::string text{};
  // It is for a read that races on purpose, and so is left out where the race looks ordinary.
  bool is_for_deliberate_race = false;
};

struct completed_write {
  std::uint64_t value;
  bool changed;    // false for an update that wrote what it read
  bool is_latest;  // in coherence order, of the writes that have run
};

}  // namespace fencepost::detail::exact
