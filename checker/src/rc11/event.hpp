// The nodes of an execution graph.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include <fencepost/checked/operation.hpp>

#include "rc11/vector_clock.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail::rc11 {

// What a thread asked for. The first two groups repeat atomic_kind and plain_kind.
enum class action : std::uint8_t {
  load,
  wait,
  store,
  exchange,
  add,
  subtract,
  bit_and,
  bit_or,
  bit_xor,
  bit_nand,
  strong_cas,
  weak_cas,

  construct,
  destroy,
  plain_read,
  plain_write,

  // A mutex holds 1 while locked.
  lock,
  try_lock,
  unlock,
  // A condition variable holds a bit for each thread that waits on it.
  sleep,
  wake,  // goes on only from the write that cleared this thread's bit
  signal_one,
  signal_all,

  notify_one,  // of an atomic
  notify_all,
  fence,
  choice,
  spurious_wake,  // a choice that spends the thread's .spurious
  timeout,        // a choice too
  spawn,
  finish,
  join,
  follow,   // an interchangeable thread starts after the one before it has taken its first decision
  held_up,  // a choice that spends .spurious: the clock leaps between two readings
  time_passes,  // the clock leaps because a loop is watching it
};

constexpr action action_of(atomic_kind kind) { return static_cast<action>(kind); }
constexpr action action_of(plain_kind kind) {
  return static_cast<action>(static_cast<int>(action::construct) + static_cast<int>(kind));
}
static_assert(action_of(atomic_kind::weak_cas) == action::weak_cas);
static_assert(action_of(plain_kind::write) == action::plain_write);

constexpr bool is_atomic(action act) { return act <= action::weak_cas; }
constexpr bool is_plain(action act) {
  return act >= action::construct && act <= action::plain_write;
}

// An event's part in reads-from and coherence. A read-modify-write is a read and then a write.
enum class event_kind : std::uint8_t {
  read,
  write,
  touch,  // needs its location to be alive, and has no choice of source: a plain read or a notify
  other,
};

namespace mode {
inline constexpr std::uint8_t acquire = 1;
inline constexpr std::uint8_t release = 2;
inline constexpr std::uint8_t seq_cst = 4;

constexpr std::uint8_t of(std::memory_order order) {
  constexpr std::uint8_t by_order[] = {0,       acquire,           acquire,
                                       release, acquire | release, acquire | release | seq_cst};
  return by_order[static_cast<int>(order)];
}
}  // namespace mode

struct event;

// What an event inherits from the one before it in its thread. Clocks are shared until they change,
// so a clock's entry for the event's own thread may lag behind `index`.
struct lineage {
  const vector_clock* hb;       // happens-before
  const vector_clock* past;     // program order, reads-from, spawn and join, whatever the orders
  const vector_clock* fenced;   // what the thread's last release fence released, or null
  const vector_clock* settled;  // all that ran before the threads now running; no cycle enters it
  std::uint32_t steps;          // towards .max_steps
  std::uint32_t last_sc_fence;  // its index, or 0
};

// What a read's source decides. A revisit changes it, and backtracking puts it back.
struct decision {
  event* source;
  std::uint64_t value;   // read or written; for a choice, the alternative
  std::uint8_t variant;  // 1 for a spurious CAS failure; the waiter that signal_one picks
  std::uint8_t mode;
  bool rmw;     // the read half of a read-modify-write that writes, or its write half
  bool pinned;  // not the default, so no revisit will ever change or delete it
};

struct location;

struct event : lineage, decision {
  action act;
  action quick_act;  // `act`, unless replaying it takes more than returning its value
  event_kind kind;
  std::uint8_t thread;
  std::uint8_t success_mode;
  std::uint8_t failure_mode;
  bool revisitor;  // a write that an older read was changed to read from
  bool first;      // in its thread, so `prev` is a spawn
  value_type type;
  object_kind object;
  std::uint32_t index;  // in its thread, from 1; 0 for an initial write
  std::uint32_t stamp;  // insertion order
  std::uint32_t co_index;
  std::uint32_t spent;  // spurious failures and wake-ups of this thread, before this event
  std::uint64_t ran;    // when the model last took this step

  const void* address;
  std::uint64_t operand;   // for a spawn, the number of threads; for a join, their threads
  std::uint64_t expected;  // for a spawn, the threads
  location* loc;
  site* success_site;
  site* failure_site;
  place where = nowhere;

  event* prev;       // in program order
  event* successor;  // in its thread
  event** link;      // what points to it in its thread
  event* elsewhere;  // the latest before it in program order that is not at its location
  event* older;      // in stamp order
  event* newer;
  event* next_reader;  // of the same write
  event* prev_reader;

  // For an interchangeable thread's first decision, and its `follow`: that of the thread before it.
  const event* leader;

  // For a write.
  event* readers;
  event* plain_base;             // the latest plain write at or before it in coherence order
  const vector_clock* released;  // what an acquiring reader gains, or null

  bool is_sc() const { return (mode & mode::seq_cst) != 0; }
  bool may_spend() const { return act == action::spurious_wake || act == action::held_up; }
  bool fails_spuriously() const { return act == action::weak_cas && variant != 0; }
};

struct location {
  const void* address = nullptr;
  std::vector<event*> co;  // the initial write first
  std::uint32_t touches = 0;
  event initial{};

  // For instrumented code, where an address has a location for each time that it is set up afresh.
  std::unique_ptr<location> next_incarnation;
  std::size_t size = 0;
  const event* in_memory = nullptr;  // the write that ordinary memory holds
  std::uint64_t in_memory_since = 0;

  bool is_used() const { return co.size() > 1 || initial.readers != nullptr; }

  // How far the current search for a seq_cst cycle has gone through `co`.
  std::uint64_t psc_search = 0;
  std::uint32_t psc_sources_seen = 0;
  std::uint32_t psc_fences_seen = 0;
};

// `later` may be `earlier` itself.
inline bool happens_before(const event& earlier, const event& later) {
  return earlier.index <=
         (earlier.thread == later.thread ? later.index : (*later.hb)[earlier.thread]);
}

inline bool in_past(const event& earlier, const event& later) {
  return earlier.index <=
         (earlier.thread == later.thread ? later.index : (*later.past)[earlier.thread]);
}

// Whether a read leaves its thread waiting.
inline bool blocks(const event& read, const event& source) {
  switch (read.act) {
    case action::wait:
      return source.value == read.operand;
    case action::lock:
      return source.value != 0;
    case action::wake:
      return !source.rmw || (source.prev->value & ~source.value & read.operand) == 0;
    default:
      return false;
  }
}

}  // namespace fencepost::detail::rc11
