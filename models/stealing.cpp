// Models of <fencepost/terminator.hpp> and <fencepost/work_stealing.hpp>. Those that are too large
// for Relacy make the claims of the smaller ones before them, with more workers, items or phases.
#include <array>
#include <cstddef>

#include <fencepost/mark_bitmap.hpp>
#include <fencepost/model.hpp>
#include <fencepost/terminator.hpp>
#include <fencepost/work_stealing.hpp>

using fencepost::check;
using fencepost::parallel;
using fencepost::parallel_n;
using fencepost::reach;
using fencepost::terminator;

namespace {

using int_work = fencepost::work_stealing_set<int>;
using int_deque = fencepost::work_deque<int>;

bool sees_no_work() { return false; }

void wait_for_flag(const fencepost::atomic<bool>& flag) {
  fencepost::spin_until([&] { return flag.load(std::memory_order_acquire); });
}

// The least that workers can share: one item, which one of them puts out and any may take.
struct shared_item {
  void put() { waiting.store(true, std::memory_order_relaxed); }

  void work_until_the_end(terminator& end) {
    if (!end.offer([&] { return waiting.load(std::memory_order_relaxed); })) {
      reach("withdrew");
      take();
      check(end.offer(sees_no_work), "the next offer stands");
    }
    check(done.get(), "the phase ends after its work");
  }

  void take() {
    if (waiting.exchange(false, std::memory_order_relaxed)) done.set(true);
  }

  fencepost::atomic<bool> waiting{false};
  fencepost::cell<bool> done{false};
};

}  // namespace

FENCEPOST_MODEL(stealing, end_publishes_every_worker,
                .claim = "What any worker did in a phase happens before its end on each of them.") {
  terminator end(2);
  std::array<fencepost::cell<int>, 2> results;
  parallel_n(2, [&](int self) {
    results[self].set(7);
    check(end.offer(sees_no_work), "with no work, an offer stands");
    check(results[1 - self].get() == 7, "the other's result is whole");
  });
}

FENCEPOST_MODEL(stealing, withdrawn_offer_keeps_phase_open, .must_reach = {"withdrew"},
                .claim = "A phase does not end while a worker that withdrew is at work.") {
  terminator end(2);
  shared_item item;
  parallel(
      [&] {
        item.put();
        item.take();
        check(end.offer(sees_no_work) && item.done.get(), "the phase ends after its work");
      },
      [&] { item.work_until_the_end(end); });
}

FENCEPOST_MODEL(stealing, three_workers_withdraw, .must_reach = {"withdrew"}, .engines = "rc11",
                .claim = "Offers and withdrawals that cross one another are all counted.") {
  terminator end(3);
  shared_item item;
  parallel_n(3, [&](int self) {
    if (self == 0) {
      item.put();
      item.take();
    }
    item.work_until_the_end(end);
  });
}

FENCEPOST_MODEL(stealing, next_phase_needs_no_reset, .must_reach = {"saw the next phase's work"},
                .claim = "A slow worker's phase ends even if it sees the next phase's work.") {
  terminator end(2);
  fencepost::atomic<bool> next_work{false};
  fencepost::cell<int> result{0};
  parallel(
      [&] {
        check(end.offer(sees_no_work), "the first phase ends");
        next_work.store(true, std::memory_order_relaxed);
        check(end.offer(sees_no_work) && result.get() == 7, "the second waits for both");
      },
      [&] {
        const auto sees_work = [&] {
          const bool seen = next_work.load(std::memory_order_relaxed);
          if (seen) reach("saw the next phase's work");
          return seen;
        };
        check(end.offer(sees_work), "an offer cannot be withdrawn from a phase that has ended");
        result.set(7);
        check(end.offer(sees_no_work), "the second phase ends");
      });
}

FENCEPOST_MODEL(stealing, one_item_is_visited_once, .must_reach = {"owner", "thief"},
                .claim = "An item is visited once, before the phase ends on either worker.") {
  int_work work(2, {.capacity = 1});
  fencepost::cell<int> visits{0};
  work.deque(0).push(0);
  parallel_n(2, [&](int self) {
    work.drain(self, [&](int, int_deque&) {
      visits.set(visits.get() + 1);
      reach(self == 0 ? "owner" : "thief");
    });
    check(visits.get() == 1, "the item was visited once");
  });
}

FENCEPOST_MODEL(stealing, idle_worker_comes_back,
                .claim = "A worker that has offered to end comes back for a later push.") {
  int_work work(2, {.capacity = 1});
  fencepost::atomic<bool> visited{false};
  parallel(
      [&] {
        work.deque(0).push(0);
        wait_for_flag(visited);
        check(work.offer_termination(0, sees_no_work), "nothing is left");
      },
      [&] {
        work.drain(1, [&](int, int_deque&) { visited.store(true, std::memory_order_release); });
      });
}

FENCEPOST_MODEL(stealing, other_work_withdraws_an_offer,
                .claim = "A worker that has offered to end comes back for the caller's own work.") {
  int_work work(2, {.capacity = 1});
  fencepost::atomic<bool> waiting{false};
  fencepost::atomic<bool> done{false};
  parallel(
      [&] {
        waiting.store(true, std::memory_order_relaxed);
        wait_for_flag(done);
        check(work.offer_termination(0, sees_no_work), "nothing is left");
      },
      [&] {
        check(!work.offer_termination(1, [&] { return waiting.load(std::memory_order_relaxed); }),
              "it withdraws");
        done.store(true, std::memory_order_relaxed);
        check(work.offer_termination(1, sees_no_work), "nothing is left");
      });
}

FENCEPOST_MODEL(stealing, parallel_mark_reaches_everything, .must_reach = {"both worked"},
                .engines = "rc11",
                .claim = "Two workers trace each object of a graph once, through an overflow.") {
  // Object 0 refers to 1, 2 and 3, and each of those to 3.
  int_work work(2, {.capacity = 1});
  fencepost::mark_bitmap marks(4);
  std::array<fencepost::cell<int>, 4> scans;
  std::array<bool, 2> worked{};
  work.deque(0).push(0);
  parallel_n(2, [&](int self) {
    work.drain(self, [&](int object, int_deque& own) {
      scans[object].set(scans[object].get() + 1);
      worked[self] = true;
      for (int next = object == 0 ? 1 : 3; next < 4; ++next) {
        if (marks.mark(next)) own.push(next);
      }
    });
    for (const auto& count : scans) check(count.get() == 1, "each object was scanned once");
  });
  if (worked[0] && worked[1]) reach("both worked");
}

FENCEPOST_MODEL(stealing, phases_keep_their_items, .must_reach = {"stolen"}, .engines = "rc11",
                .claim = "An item pushed for the next phase is not visited in this one.") {
  int_work work(2, {.capacity = 1});
  std::array<fencepost::cell<int>, 2> visits;
  parallel_n(2, [&](int self) {
    for (int phase = 0; phase < 2; ++phase) {
      if (self == phase) work.deque(self).push(phase);
      work.drain(self, [&](int item, int_deque&) {
        check(item == phase, "the item belongs to this phase");
        visits[item].set(visits[item].get() + 1);
        if (self != phase) reach("stolen");
      });
      check(visits[phase].get() == 1, "the phase's item was visited once");
    }
  });
}

FENCEPOST_MODEL(stealing, three_workers_share_an_item, .must_reach = {"0", "1", "2"},
                .engines = "rc11", .claim = "Any of three workers may get an item, and one does.") {
  int_work work(3, {.capacity = 1});
  fencepost::cell<int> visits{0};
  work.deque(0).push(0);
  parallel_n(3, [&](int self) {
    work.drain(self, [&](int, int_deque&) {
      visits.set(visits.get() + 1);
      reach(std::array{"0", "1", "2"}[self]);
    });
    check(visits.get() == 1, "the item was visited once");
  });
}

// Misuse.

FENCEPOST_MODEL(stealing, absent_worker_blocks_the_end, .expect = "livelock",
                .claim = "Every worker must take part in every phase.") {
  int_work work(2, {.capacity = 1});
  parallel([&] { work.drain(0, [](int, int_deque&) {}); }, [] {});
}

FENCEPOST_MODEL(stealing, outsider_push_races, .expect = "data-race",
                .claim = "During a phase, only its worker may push to a deque.") {
  int_work work(1, {.capacity = 1});
  parallel([&] { work.drain(0, [](int, int_deque&) {}); }, [&] { work.deque(0).push(0); });
}
