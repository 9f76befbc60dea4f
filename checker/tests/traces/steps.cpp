// Which steps a counterexample shows, and what it says of them.
#include <atomic>

#include <fencepost/model.hpp>

#include "relaxed.hpp"

namespace {

using fencepost::atomic;
using fencepost::cell;
using fencepost::check;
using fencepost::parallel;

int load_acquire(const atomic<int>& word) { return word.load(std::memory_order_acquire); }
void store_release(atomic<int>& word) { word.store(1, std::memory_order_release); }
void store_relaxed(atomic<int>& word) { word.store(1, relaxed); }

struct mailbox {
  void count() {
    if (counts) calls.fetch_add(1, relaxed);
  }

  bool counts;
  atomic<int> calls{0};
  atomic<int> ready{0};
  atomic<int> stamp{0};
  cell<int> letter{0};
};

void post(bool counts, bool races) {
  mailbox box{counts};
  box.count();
  box.stamp.store(1, relaxed);
  parallel(
      [&] {
        races ? box.letter.set(7) : box.stamp.store(7, relaxed);
        box.count();
        box.ready.store(1, relaxed);
        box.count();
      },
      [&] {
        box.count();
        if (box.ready.load(relaxed) == 0) return;
        box.count();
        check((races ? box.letter.get() : box.stamp.load(relaxed)) == 7, "the letter is there");
      });
}

}  // namespace

FENCEPOST_MODEL(statistic, race_without) { post(false, true); }
FENCEPOST_MODEL(statistic, race_with) { post(true, true); }
FENCEPOST_MODEL(statistic, stale_without) { post(false, false); }
FENCEPOST_MODEL(statistic, stale_with) { post(true, false); }

// shows: fetch_add arrivals: 1 -> 2
// shows: arrivals does not synchronise the threads
FENCEPOST_MODEL(steps, counter_that_is_used) {
  atomic<int> arrivals{0};
  atomic<int> data{0};
  parallel(
      [&] {
        data.store(1, relaxed);
        arrivals.fetch_add(1, relaxed);
      },
      [&] {
        if (arrivals.fetch_add(1, relaxed) == 1) check(data.load(relaxed) == 1, "it has come");
      });
}

// shows: ... 30 steps of set-up ...
// shows: more turns of the same step ...
// shows: --every-step
// hides: own =
// hides: bystander
FENCEPOST_MODEL(steps, set_up_and_repeats) {
  atomic<int> level{0};
  atomic<int> own{0};
  atomic<int> bystander{0};
  for (int i = 0; i < 30; ++i) level.store(0, relaxed);
  parallel([&] { bystander.store(1, relaxed); },
           [&] {
             for (int i = 1; i <= 20; ++i) {
               level.store(i, relaxed);
               own.store(i, relaxed);
             }
           },
           [&] { check(level.load(relaxed) != 20, "the level stays low"); });
}

// shows: or a seq_cst fence between #1 and #2.
FENCEPOST_MODEL(steps, one_fence_missing) {
  atomic<int> mine{0};
  atomic<int> yours{0};
  bool i_enter = false;
  bool you_enter = false;
  parallel(
      [&] {
        mine.store(1, relaxed);
        i_enter = yours.load(relaxed) == 0;
      },
      [&] {
        yours.store(1, relaxed);
        fencepost::fence(std::memory_order_seq_cst);
        you_enter = mine.load(relaxed) == 0;
      });
  check(!i_enter || !you_enter, "only one enters");
}

// shows: the load (#3) does not acquire; and after that, stage does not synchronise
// shows: the store (#4) does not release.
FENCEPOST_MODEL(steps, relayed_by_a_third_thread) {
  atomic<int> stage{0};
  cell<int> payload{0};
  parallel(
      [&] {
        payload.set(7);
        stage.store(1, std::memory_order_release);
      },
      [&] {
        if (stage.load(relaxed) == 1) stage.store(2, relaxed);
      },
      [&] {
        if (stage.load(std::memory_order_acquire) == 2) check(payload.get() == 7);
      });
}

FENCEPOST_MODEL(wrapper, two_callers) {
  atomic<int> ready{0};
  atomic<int> hint{0};
  cell<int> payload{0};
  parallel(
      [&] {
        store_release(hint);
        payload.set(7);
        store_release(ready);
      },
      [&] {
        load_acquire(hint);
        if (load_acquire(ready) != 0) check(payload.get() == 7);
      });
}

// Its members are short and it is one word, but it wraps no operation.
FENCEPOST_MODEL(wrapper, small_class) {
  struct latch {
    void open() { is_open.store(true, std::memory_order_release); }
    atomic<bool> is_open{false};
  } gate;
  gate.open();
  parallel([&] { gate.open(); }, [&] { gate.open(); });
}

// shows: in store_relaxed, called from :
// shows: in load_acquire, called from :
FENCEPOST_MODEL(wrapper, too_weak) {
  atomic<int> ready{0};
  atomic<int> hint{0};
  cell<int> payload{0};
  parallel(
      [&] {
        store_relaxed(hint);
        payload.set(7);
        store_relaxed(ready);
      },
      [&] {
        if (load_acquire(ready) != 0) check(payload.get() == 7);
      });
}
