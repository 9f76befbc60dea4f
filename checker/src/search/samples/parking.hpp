// The threads of a sample that cannot go on for now, and what lets them.
//
// The exhaustive search blocks such a thread for good, and a revisit frees it. A sample has no
// revisits, so it parks the thread until another writes or notifies. When all are parked, each
// spinning one takes a turn alone, on the latest values. If that changes nothing the sample stops:
// the threads are blocked after all, and analysis/liveness.hpp judges the graph as any other.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "search/samples/style.hpp"

namespace fencepost::detail::exact {

class parked_threads {
 public:
  parked_threads(const graph& built, random_numbers& random) : graph_(built), random_(random) {}

  void begin_run();
  thread_set all() const { return waiting_ | spinning_; }

  // Parks the thread of a read that `source` would block. Both must last until it is woken.
  void wait(const event& read, const event& source);
  // The thread has done nothing since `mark` but read. Returns whether that parks it.
  bool spin(int thread, std::uint32_t mark);
  // Whether the read is of a loop's turn that is being taken again, and so must see the latest.
  bool is_retry(const event& read) const;
  bool has_seen_notify() const { return has_seen_notify_; }

  // After each step, which for an update is its write half. Returns whether it woke a thread.
  bool note_step(const event& step);
  // The graph has settled: wakes every thread that is parked on the strength of an older write.
  void note_settling();

  // When every runnable thread is parked: wakes one and returns it, if there is one.
  thread_set wake_when_idle();
  // If so, a thread that is woken has to block.
  bool is_stopping() const { return is_stopping_; }
  // The thread that was woken to block found that it could go on.
  void call_off_stop();
  // Some threads have blocked, and the others have gone on without them.
  bool has_left_threads_behind() const { return has_left_threads_behind_; }

 private:
  struct record {
    const event* read = nullptr;
    const event* source = nullptr;
    std::vector<const location*> watched;  // what its last turn of a loop read
    std::size_t turn_length = 0;
    std::size_t resumed_at = 0;  // its number of events when that turn ended
  };

  bool wakes_spinners(const event& write) const;
  thread_set woken_by_write(const event& write) const;
  thread_set woken_by_notify(const event& notify);
  thread_set wake(thread_set threads);
  void note_progress();

  const graph& graph_;
  random_numbers& random_;
  std::array<record, thread_numbers> records_;
  thread_set waiting_ = 0;
  thread_set sleeping_ = 0;  // those of the waiting that only a notify wakes
  thread_set spinning_ = 0;
  thread_set stuck_ = 0;  // spinning, and a turn alone has shown that nothing comes of it
  int alone_ = -1;        // the thread that is taking such a turn
  int idle_turns_ = 0;
  int woken_to_block_ = 0;
  bool has_seen_notify_ = false;
  bool is_stopping_ = false;
  bool has_left_threads_behind_ = false;
};

}  // namespace fencepost::detail::exact
