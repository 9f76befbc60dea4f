#include "run.hpp"

#include <array>
#include <cstddef>
#include <utility>

namespace fencepost::oracle::cycles {
namespace {

struct running_thread {
  event position{.phase = 0};
  int depth = 0;
  int turn = 1;
  int spurious_left = 0;
  bool blocked = false;
  std::array<int, register_count> registers{};  // block n is the pointer n + 1
  std::array<int, location_limit> latest{};
  std::string log{};
};

class runner {
 public:
  runner(const listing& subject, read_policy& policy, std::string* logs)
      : subject_(subject), policy_(policy), logs_(logs) {
    steps_.reserve(32);
  }

  std::vector<step> run_main() && {
    running_thread main;
    perform_all(main, subject_.main);
    end(main, 't');
    return std::move(steps_);
  }

 private:
  void end(const running_thread& thread, char mark) {
    if (logs_ != nullptr) *logs_ += mark + thread.log + ' ';
  }

  void perform_all(running_thread& thread, const sequence& all) {
    for (const statement& each : all) {
      if (!thread.blocked) perform(thread, each);
    }
  }

  void perform(running_thread& thread, const statement& what) {
    const int value = what.value.of(thread.registers.data());
    const int target = what.target.of(thread.registers.data());
    const int location = what.location ^ (target & 1);
    int& result = thread.registers[what.into];
    switch (what.kind) {
      case verb::load:
      case verb::read_cell:
        result = read(thread, begin(thread, what, location));
        return;
      case verb::store:
      case verb::write_cell:
        return write(thread, begin(thread, what, location), value);
      case verb::exchange:
      case verb::fetch_xor:
        result = read(thread, begin(thread, what, location));
        return write(thread, steps_.back(), what.kind == verb::exchange ? value : result ^ value);
      case verb::strong_cas:
      case verb::weak_cas:
        result = swap(thread, what, location, what.expected.of(thread.registers.data()), value);
        return;
      case verb::retry:
        result = retry(thread, what, location, value);
        return;
      case verb::spin:
        result = read(thread, begin(thread, what, location));
        thread.blocked = steps_.back().blocks = result % 2 == 0;
        return;
      case verb::fence:
        begin(thread, what, event::none);
        return;
      case verb::allocate:
        result = what.location + 1;
        return write(thread, begin(thread, what, first_field + what.location), value);
      case verb::read_field:
        if (target != 0) result = read(thread, begin(thread, what, first_field + target - 1));
        return;
      case verb::write_field:
        if (target != 0) write(thread, begin(thread, what, first_field + target - 1), value);
        return;
      case verb::branch:
        return perform_all(thread, what.parts[value % 2 == 1 ? 0 : 1]);
      case verb::repeat:
        return repeat(thread, what);
      case verb::locked:
        return hold_mutex(thread, what);
      case verb::spawn:
      case verb::twins:
        return spawn(thread, what);
    }
  }

  step& begin(const running_thread& thread, const statement& what, int location, int part = 0) {
    step& added =
        steps_.emplace_back(step{thread.position, what.kind, &what, thread.turn * 4 + part});
    added.made.location = location;
    added.made.on_mutex = location == the_mutex;
    added.made.atomic = location < first_cell || location == the_mutex;
    added.made.order = what.order;
    return added;
  }

  int read(running_thread& thread, step& reader) {
    const int location = reader.made.location;
    reader.reads = true;
    reader.read = thread.latest[location] = policy_.value_for(reader, thread.latest[location]);
    log(thread, holds_pointer(location) && reader.read != 0 ? 1 : reader.read);
    return reader.read;
  }

  static void write(running_thread& thread, step& writer, int value) {
    writer.made.writes = true;
    writer.made.written = thread.latest[writer.made.location] = value;
  }

  void log(running_thread& thread, int value) {
    if (logs_ != nullptr) thread.log += std::to_string(value);
  }

  int swap(running_thread& thread, const statement& what, int location, int expected, int desired,
           int part = 0) {
    step& cas = begin(thread, what, location, part);
    if (what.kind == verb::retry) cas.kind = verb::weak_cas;
    const bool matches = read(thread, cas) == expected;
    cas.spurious = matches && cas.kind == verb::weak_cas && thread.spurious_left > 0 &&
                   policy_.fails_spuriously(cas);
    if (cas.spurious) --thread.spurious_left;
    if (matches && !cas.spurious) {
      write(thread, cas, desired);
    } else {
      cas.made.order = std::memory_order_relaxed;
    }
    log(thread, cas.made.writes ? 1 : 0);
    return cas.made.writes ? 1 : 0;
  }

  int retry(running_thread& thread, const statement& what, int location, int value) {
    step& first = begin(thread, what, location);
    first.made.order = std::memory_order_relaxed;
    int seen = read(thread, first);
    for (int attempt = 1; attempt <= tries; ++attempt) {
      if (swap(thread, what, location, seen, seen ^ value, attempt) == 1) break;
      seen = steps_.back().read;
    }
    return seen;
  }

  void repeat(running_thread& thread, const statement& what) {
    const int outer = thread.turn;
    for (int turn = 0; turn < tries; ++turn) {
      thread.turn = outer * tries + turn;
      perform_all(thread, what.parts[0]);
    }
    thread.turn = outer;
  }

  // Every holder unlocks, so a lock need only be seen when it succeeds.
  void hold_mutex(running_thread& thread, const statement& what) {
    step& lock = begin(thread, what, the_mutex);
    lock.made.order = std::memory_order_acquire;
    lock.reads = true;
    write(thread, lock, 1);
    perform_all(thread, what.parts[0]);
    step& unlock = begin(thread, what, the_mutex, 1);
    unlock.made.order = std::memory_order_release;
    write(thread, unlock, 0);
  }

  void spawn(running_thread& parent, const statement& what) {
    const bool twins = what.kind == verb::twins;
    const bool outermost = parent.depth == 0;
    int& phase_now = outermost ? parent.position.phase : parent.position.inner_phase;
    ++phase_now;
    for (int index = 0; index < (twins ? 2 : static_cast<int>(what.parts.size())); ++index) {
      running_thread child{.position = parent.position,
                           .depth = parent.depth + 1,
                           .turn = parent.turn * 2 + (twins ? index : 0),
                           .spurious_left = subject_.spurious,
                           .registers = parent.registers,
                           .latest = parent.latest};
      (outermost ? child.position.thread : child.position.inner_thread) = index;
      perform_all(child, what.parts[twins ? 0 : index]);
      end(child, twins ? 's' : 't');
      parent.blocked = parent.blocked || child.blocked;
    }
    ++phase_now;
  }

  const listing& subject_;
  read_policy& policy_;
  std::string* logs_;
  std::vector<step> steps_;
};

}  // namespace

bool in_one_stretch(const event& a, const event& b) {
  return a.phase == b.phase && a.thread == b.thread && a.inner_phase == b.inner_phase &&
         a.inner_thread == b.inner_thread;
}

std::vector<step> run(const listing& subject, read_policy& policy, std::string* logs) {
  return runner(subject, policy, logs).run_main();
}

}  // namespace fencepost::oracle::cycles
