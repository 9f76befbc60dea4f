// One execution as plain data, the same from every engine.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fencepost {

struct source_place {
  std::string file{};  // empty if unknown
  int line = 0;
  std::string function{};  // empty if unknown

  bool operator==(const source_place&) const = default;
};

// "stack.hpp:12", with the file's base name, or "an unknown place".
std::string to_string(const source_place& place);

enum class step_kind : std::uint8_t {
  load,
  store,
  rmw,         // reads `read`, writes `written`; `detail` names the operation
  failed_cas,  // only reads, with its failure order
  wait,        // the load of atomic::wait
  fence,
  read,  // plain
  write,
  construct,
  destroy,
  lock,
  failed_lock,  // a try_lock that failed, or a lock that blocks
  unlock,
  sleep,  // begins to wait on a condition variable
  wake,   // `detail` says why, unless a notify did it
  notify,
  choice,  // `read` is the alternative taken
  spawn,
  join,
  call,  // of the system; `detail` names it
};

// No member holds an address: a pointer is spelled as what it points to, such as "&node#1".
struct trace_step {
  int thread = 0;  // 0 is the model's own; those of parallel() count from 1
  step_kind kind = step_kind::load;
  std::string detail{};
  int location = -1;  // an index into trace::locations, or -1
  std::string read{};
  std::string written{};
  std::optional<std::memory_order> order{};  // as it ran, after any override
  std::string site{};                        // empty for a step that has no order
  source_place place{};
  int reads_from = -1;  // the index of the step whose write it read, or -1 for none in the trace
  bool stale = false;   // a newer write to its location comes earlier in the trace
  bool synchronises = false;  // it acquired something that another thread released
  bool spurious = false;      // a weak CAS that failed although the values matched
  bool culprit = false;       // one of the steps that the failure is about
  // For a write that comes here although its thread has yet to make an earlier read: the index of
  // that read, which is greater than its own. Otherwise -1.
  int overtakes = -1;
  bool closes_cycle = false;  // such a write, if holding it back is needed to forbid the execution
  int calls = -1;             // an index into trace::calls, or -1
  // The steps of other threads that happen before it, but not before its thread's previous step.
  // Only the last of each thread is listed. Relacy leaves this and the next member unset.
  std::vector<int> follows{};
  // The write that comes next in coherence order, after its own or else after the one that it read.
  int overwritten_by = -1;
  bool result_unused = false;  // a relaxed fetch_add or fetch_sub whose thread ignores the result

  bool operator==(const trace_step&) const = default;
};

struct trace_location {
  std::string name{};  // its label(), or the program's name for it, or a description in <>
  source_place created{};

  bool operator==(const trace_location&) const = default;
};

// The user's functions that are under way, innermost first, each with the line that it has reached.
struct call_chain {
  std::vector<source_place> frames{};

  bool operator==(const call_chain&) const = default;
};

// Steps are in an order in which they can run: each follows the write that it reads, and its
// thread's earlier steps unless it `overtakes`.
struct trace {
  std::vector<trace_step> steps{};
  std::vector<trace_location> locations{};
  std::vector<call_chain> calls{};
  int failed_in = -1;       // the index of the calls in which the failure struck, or -1
  bool is_partial = false;  // it has only the last steps of a long sample

  bool operator==(const trace&) const = default;
};

}  // namespace fencepost
