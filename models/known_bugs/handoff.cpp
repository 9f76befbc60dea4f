// Runtime bugs in handing buffers and signals from one thread to another.
//
// Each is a reduction of a public report, not the original code, and its schedule is partly
// inferred.
#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>

#include <fencepost/epoch.hpp>
#include <fencepost/model.hpp>

namespace {

using fencepost::atomic;
using fencepost::check;
using fencepost::order;
using fencepost::parallel;
using fencepost::reach;

// JDK-8273383: a queue of the nodes x and y, which starts with x alone. An append takes the tail
// and then links; a pop may take the last node in between, by changing its link first.
class two_node_queue {
 public:
  static constexpr int x = 0;
  static constexpr int y = 1;

  void append(int node) {
    next_[node].store(last, order<"known_bugs.queue.terminate", std::memory_order_relaxed>);
    // Hands the terminated link from each append to the next.
    const int before =
        tail_.exchange(node, order<"known_bugs.queue.tail", std::memory_order_acq_rel>);
    if (before == none || !replace(next_[before], last, node)) set_head(node);
  }

  void pop_x() {
    if (replace(next_[x], last, none)) {
      replace(head_, x, none);
      if (!replace(tail_, x, none)) reach("popped during an append");
    } else {
      set_head(y);
    }
  }

  bool holds_both() const {
    const int first = head_.load_plain();
    return first != none && next_[first].load_plain() == 1 - first &&
           next_[1 - first].load_plain() == last;
  }

 private:
  static constexpr int none = -1;
  static constexpr int last = -2;  // the link of the node at the tail

  static bool replace(atomic<int>& link, int from, int to) {
    return link.compare_exchange_strong(
        from, to, order<"known_bugs.queue.replace", std::memory_order_relaxed>);
  }

  void set_head(int node) {
    head_.store(node, order<"known_bugs.queue.head", std::memory_order_relaxed>);
  }

  atomic<int> head_{x};
  atomic<int> tail_{x};
  std::array<atomic<int>, 2> next_{last, none};
};

// The recycler always waits a grace period, which helps only if the appender is in a section.
void append_while_recycling(bool in_section) {
  two_node_queue queue;
  fencepost::epoch_domain epochs(1);
  fencepost::epoch_domain::handle appender(epochs);
  parallel(
      [&] {
        if (in_section) appender.enter();
        queue.append(two_node_queue::y);
        if (in_section) appender.leave();
      },
      [&] {
        queue.pop_x();
        epochs.synchronize();
        queue.append(two_node_queue::x);
      });
  check(queue.holds_both(), "no buffer is lost");
}

// JDK-8387409: `top` is where a buffer's unflushed bytes begin, and is locked by swapping in null.
// The lock guards nothing but that value, so it needs no ordering.
void flush_while_retiring(bool always_locks) {
  constexpr std::size_t null = 0;
  constexpr std::size_t start = 4096;
  constexpr std::size_t position = start + 16;
  atomic<std::size_t> top{start};
  atomic<bool> retired{false};
  const auto with_top_locked = [&](auto action) {
    std::size_t held = null;
    fencepost::spin_until([&] {
      held = top.exchange(null, order<"known_bugs.top.lock", std::memory_order_relaxed>);
      return held != null;
    });
    action(held);
    top.store(held, order<"known_bugs.top.unlock", std::memory_order_relaxed>);
  };
  const auto flush = [&](std::size_t from) {
    check(position - from == 16, "the length is that of the unflushed bytes");
  };
  parallel(
      [&] {
        with_top_locked([&](std::size_t /*held*/) {
          retired.store(true, order<"known_bugs.top.retire", std::memory_order_relaxed>);
        });
      },
      [&] {
        if (retired.load(order<"known_bugs.top.is_retired", std::memory_order_relaxed>)) {
          reach("retired");
          if (!always_locks) return flush(top.load(std::memory_order_acquire));
        }
        with_top_locked(flush);
      });
}

// JDK-8317049: the reply is the notification itself, so the wait for it has no predicate.
void signal_and_await_reply(bool keeps_monitor) {
  fencepost::mutex monitor;
  fencepost::condition_variable signal;
  fencepost::cell<bool> requested{false};
  parallel(
      [&] {
        std::unique_lock lock(monitor);
        requested.set(true);
        signal.notify_all();
        if (!keeps_monitor) {
          lock.unlock();
          lock.lock();
        }
        signal.wait(lock);  // NOLINT(bugprone-spuriously-wake-up-functions)
        if (!requested.get()) reach("answered");
      },
      [&] {
        std::unique_lock lock(monitor);
        signal.wait(lock, [&] { return requested.get(); });
        requested.set(false);
        signal.notify_all();
      });
}

}  // namespace

FENCEPOST_MODEL(known_bugs, recycled_tail, .expect = "check",
                .claim = "After JDK-8273383: a late link to a recycled tail detaches a cycle.") {
  append_while_recycling(false);
}

FENCEPOST_MODEL(known_bugs, recycled_tail_fixed, .must_reach = {"popped during an append"},
                .claim = "After JDK-8273383: an append inside a read section loses no buffer.") {
  append_while_recycling(true);
}

FENCEPOST_MODEL(known_bugs, unlocked_top, .expect = "check",
                .claim = "After JDK-8387409: a flusher takes the lock's sentinel for an address.") {
  flush_while_retiring(false);
}

FENCEPOST_MODEL(known_bugs, unlocked_top_fixed, .must_reach = {"retired"},
                .claim = "After JDK-8387409: a flusher that always locks gets the true length.") {
  flush_while_retiring(true);
}

FENCEPOST_MODEL(known_bugs, lost_reply, .expect = "deadlock",
                .claim = "After JDK-8317049: a reply between the signal and the wait is lost.") {
  signal_and_await_reply(false);
}

FENCEPOST_MODEL(known_bugs, lost_reply_fixed, .must_reach = {"answered"},
                .claim = "After JDK-8317049: holding the monitor until the wait keeps the reply.") {
  signal_and_await_reply(true);
}
