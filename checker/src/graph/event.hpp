// The nodes of an execution graph, and the locations that they access.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <fencepost/checked/operation.hpp>

#include "graph/operation.hpp"
#include "graph/vector_clock.hpp"

namespace fencepost::detail {
struct site;
}

namespace fencepost::detail::exact {

// An update is a read and then a write. A wait is a read with a wait_rule.
enum class event_kind : std::uint8_t {
  read,
  write,
  passive_read,  // has no choice of source, but needs a live object: a plain read or a notify
  fence,
  choice,
  spawn,
  finish,
  join,
  follow,  // see search/symmetry.hpp
};

enum class atomicity : std::uint8_t {
  none,  // no access
  plain,
  atomic,
  internal,  // of a mutex, a condition variable or a notify, which order by happens-before alone
};

struct event;
struct location;

// An event's place in its thread, from 1. An initial write has index 0.
struct position {
  std::uint32_t index;
  std::uint8_t thread;
};

// Of a set of locations, only whether it holds none, one or several.
class location_summary {
 public:
  void add(std::uint32_t number) {
    held_ = held_ == 0 || held_ == number + 1 ? number + 1 : several;
  }
  bool has_other_than(std::uint32_t number) const { return held_ != 0 && held_ != number + 1; }

 private:
  static constexpr std::uint32_t several = ~std::uint32_t{0};
  std::uint32_t held_ = 0;
};

// What an event inherits from the one before it in its thread. Clocks are shared until they change,
// so a clock's entry for the event's own thread may lag behind `index`.
struct lineage {
  const vector_clock* hb;    // happens-before
  const vector_clock* porf;  // the causal prefix: program order, reads-from, spawn and join
  const vector_clock* release_fence;  // what the thread's last release fence released, or null
  const vector_clock* common_prefix;  // what happens before every thread that is now running
  std::uint32_t steps;                // towards .max_steps
  std::uint32_t last_sc_fence;        // its index, or 0
  location_summary open_reads;        // of the reads since its last fence that a write may overtake
};

// What the search decides of an event. A revisit changes it, and backtracking puts it back.
struct decision {
  event* source;           // of a read
  const event* waits_for;  // it can be replayed once this has run: as a rule, its source
  std::uint64_t value;     // read, written or chosen
  std::uint8_t variant;    // among the ways in which its update_rule can go on from that source
  std::uint8_t mode;
  bool rmw;          // the read half of an update that writes, or its write half
  bool spurious;     // it spends one of its thread's .spurious
  bool non_maximal;  // not the default, so no revisit will ever change or delete it
};

// Reads-from and coherence, as seen from a write and from its readers.
struct communication {
  event* readers;
  event* next_reader;
  event* prev_reader;
  event* plain_base;             // the latest plain write at or before it in coherence order
  const vector_clock* released;  // what an acquiring reader gains, or null
  std::uint32_t co_index;        // 0 for an initial write, and while it has no place
};

struct access_payload {
  const void* address;
  std::uint64_t operand;   // what it writes, or combines with the value read
  std::uint64_t expected;  // what its rule compares the value read with
  value_type type;
  object_kind object;
  read_rule rule;
  const transition* by = nullptr;

  // The rest is for a read, and says how its rule goes on from a value.
  std::uint8_t variants(std::uint64_t value) const;
  bool writes_after(std::uint64_t value, std::uint8_t variant) const;
  std::uint64_t written_after(std::uint64_t value, std::uint8_t variant) const;
  bool compares() const {
    return rule.updates == update_rule::if_equal || rule.updates == update_rule::if_equal_weakly;
  }
  // With either outcome.
  bool may_be_overtaken() const {
    return (rule.read_mode & rule.update_mode & mode::acquire) == 0 &&
           rule.waits != wait_rule::until_equal && !rule.keeps_order;
  }
  // Whether its write half may.
  bool may_overtake() const { return (rule.update_mode & mode::release) == 0 && !rule.keeps_order; }
};

struct choice_payload {
  std::uint32_t alternatives;
  bool is_spurious;  // any but the first
};

// Of a spawn or a join.
struct threads_payload {
  thread_set children;
};

struct event : lineage, decision, position, communication {
  operation op;
  operation fast_op;  // `op`, or none if replaying it takes more than returning its value
  event_kind kind;
  exact::atomicity atomicity;
  bool revisitor;                // a write that an older read was changed to read from
  bool first;                    // in its thread, so `prev` is a spawn
  std::uint32_t stamp;           // insertion order
  std::uint32_t spurious_spent;  // by its thread, before it
  std::uint64_t ran;             // the scheduler's tick when the model last took this step

  location* loc;  // null unless it is an access
  union {
    access_payload access{};
    choice_payload choice;
    threads_payload threads;
  };

  event* prev;            // in program order
  event* prev_other_loc;  // the latest before it in program order that is not at its location
  event* successor;       // the next with its thread number
  event** link;           // what points to it in that list
  event* older;           // in stamp order
  event* newer;
  const event* leader;  // see search/symmetry.hpp

  site* success_site;
  site* failure_site;
  place where = nowhere;

  bool is_atomic() const { return atomicity == atomicity::atomic; }
  bool is_plain() const { return atomicity == atomicity::plain; }
  bool is_atomic_read() const { return kind == event_kind::read && is_atomic(); }
  bool is_write_half() const { return kind == event_kind::write && rmw; }
  bool acquires() const { return (mode & mode::acquire) != 0; }
  bool releases() const { return (mode & mode::release) != 0; }
  bool is_sc() const { return (mode & mode::seq_cst) != 0; }
  bool waits_by(wait_rule rule) const {
    return kind == event_kind::read && access.rule.waits == rule;
  }
  // The site whose order it ran with: a CAS that failed has its failure order's.
  site* applied_site() const {
    return failure_site != nullptr && !rmw ? failure_site : success_site;
  }
};

struct location {
  const void* address = nullptr;
  std::uint32_t number = 0;  // dense, for tables that others keep
  std::uint32_t passive_reads = 0;
  std::vector<event*> co;  // the initial write first
  event initial{};
  // The latest write in coherence order that has run, and the tick at which it did.
  const event* latest_run = nullptr;
  std::uint64_t latest_run_at = 0;

  bool is_used() const { return co.size() > 1 || initial.readers != nullptr; }
};

// `later` may be `earlier` itself.
inline bool happens_before(const position& earlier, const event& later) {
  return earlier.index <=
         (earlier.thread == later.thread ? later.index : (*later.hb)[earlier.thread]);
}

inline bool in_porf_prefix(const position& earlier, const event& later) {
  return earlier.index <=
         (earlier.thread == later.thread ? later.index : (*later.porf)[earlier.thread]);
}

inline bool in_common_prefix(const position& earlier, const event& later) {
  return earlier.index <= (*later.common_prefix)[earlier.thread];
}

// Whether a read of this source leaves its thread waiting. The value is the source's, unless the
// read has run early.
inline bool blocks(const access_payload& read, const event& source, std::uint64_t value) {
  const std::uint64_t expected = read.expected;
  switch (read.rule.waits) {
    case wait_rule::while_equal:
      return value == expected;
    case wait_rule::until_equal:
      return value != expected;
    case wait_rule::until_cleared:
      return !source.rmw || (source.prev->value & ~source.value & expected) == 0;
    case wait_rule::until_possible:
      return !read.by->apply(read, value).is_possible;
    case wait_rule::never:
      break;
  }
  return false;
}

inline bool blocks(const event& read, const event& source, std::uint64_t value) {
  return blocks(read.access, source, value);
}
inline bool blocks(const event& read, const event& source) {
  return blocks(read, source, source.value);
}

inline bool is_blocked(const event& read) { return blocks(read, *read.source, read.value); }

}  // namespace fencepost::detail::exact
