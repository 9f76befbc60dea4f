// Models of <fencepost/work_deque.hpp>. Those with two thieves are too large for Relacy, and make
// the claims of smaller ones beside them.
#include <array>
#include <cstddef>
#include <optional>

#include <fencepost/model.hpp>
#include <fencepost/work_deque.hpp>

using fencepost::check;
using fencepost::parallel;
using fencepost::parallel_n;
using fencepost::reach;

namespace {

// Items are the numbers of plain objects. A pusher writes its object and so does a taker, so a
// missing release, or a second taker, is a race.
class numbered_work {
 public:
  explicit numbered_work(std::size_t capacity, int pushes = 0) : deque({.capacity = capacity}) {
    while (pushed_ < pushes) push();
  }

  void push() {
    objects_[pushed_].set(ready);
    deque.push(pushed_++);
  }

  bool pop() { return use(deque.pop()); }
  bool steal() { return use(deque.steal()); }

  void check_each_is_taken_once() {
    while (pop()) {
    }
    for (int item = 0; item < pushed_; ++item) check(objects_[item].get() == taken, "none is lost");
    check(deque.looks_empty(), "the deque ends empty");
  }

  fencepost::work_deque<int> deque;

 private:
  static constexpr int ready = 1;
  static constexpr int taken = 2;

  bool use(std::optional<int> item) {
    if (!item) return false;
    check(objects_[*item].get() == ready, "the item was pushed, and has not been taken");
    objects_[*item].set(taken);
    return true;
  }

  std::array<fencepost::cell<int>, 5> objects_;
  int pushed_ = 0;
};

}  // namespace

FENCEPOST_MODEL(deque, last_item_has_one_taker, .must_reach = {"popped", "stolen"},
                .claim = "Exactly one of a pop and a steal gets the last item.") {
  numbered_work work(2, 1);
  bool popped = false;
  bool stolen = false;
  parallel([&] { popped = work.pop(); }, [&] { stolen = work.steal(); });
  check(popped != stolen, "exactly one gets it");
  reach(popped ? "popped" : "stolen");
  work.check_each_is_taken_once();
}

FENCEPOST_MODEL(deque, thief_sees_object, .must_reach = {"stolen"},
                .claim = "A thief sees what the owner wrote before the push.") {
  numbered_work work(2);
  parallel([&] { work.push(); },
           [&] {
             if (work.steal()) reach("stolen");
           });
  work.check_each_is_taken_once();
}

FENCEPOST_MODEL(deque, thief_catches_up_with_pop, .must_reach = {"popped", "both stolen"},
                .claim = "A pop that needs no CAS never shares its item with a thief.") {
  numbered_work work(2, 2);
  parallel([&] { reach(work.pop() ? "popped" : "both stolen"); },
           [&] {
             check(work.steal(), "the oldest item is the thief's");
             work.steal();
           });
  work.check_each_is_taken_once();
}

FENCEPOST_MODEL(
    deque, two_thieves_catch_up_with_pop, .must_reach = {"popped", "both stolen"},
    .engines = "rc11",
    .claim = "A pop does not share its item with a thief whom another's steal led to it.") {
  numbered_work work(2, 2);
  parallel([&] { reach(work.pop() ? "popped" : "both stolen"); }, [&] { work.steal(); },
           [&] { work.steal(); });
  work.check_each_is_taken_once();
}

FENCEPOST_MODEL(deque, thieves_share_the_items,
                .claim = "A thief that loses a race goes on to the next item.") {
  numbered_work work(2, 2);
  parallel_n(2, [&](int) { check(work.steal(), "there is an item for each"); });
  work.check_each_is_taken_once();
}

FENCEPOST_MODEL(deque, popped_items_stay_taken, .must_reach = {"stolen", "none left"},
                .claim = "A thief does not take again what the owner has popped.") {
  numbered_work work(2, 2);
  parallel(
      [&] {
        work.pop();
        work.pop();
      },
      [&] { reach(work.steal() ? "stolen" : "none left"); });
  work.check_each_is_taken_once();
}

FENCEPOST_MODEL(deque, pop_keeps_items_published, .must_reach = {"stolen"},
                .claim = "A thief that reads the bottom from a pop still sees the object.") {
  numbered_work work(2);
  parallel(
      [&] {
        work.push();
        work.push();
        work.pop();
      },
      [&] {
        if (work.steal()) reach("stolen");
      });
  work.check_each_is_taken_once();
}

FENCEPOST_MODEL(deque, slot_is_reused_after_steal, .must_reach = {"reused", "overflowed"},
                .claim = "A push that reuses a slot does not change what its thief gets.") {
  numbered_work work(1, 1);
  std::optional<int> stolen;
  parallel(
      [&] {
        work.push();
        reach(work.deque.overflow_size() == 0 ? "reused" : "overflowed");
      },
      [&] { stolen = work.deque.steal(); });
  check(stolen == 0 && work.deque.pop() == 1, "each gets its own item");
}

FENCEPOST_MODEL(
    deque, owner_makes_room, .must_reach = {"stolen", "popped"},
    .claim =
        "A push that is made whether or not the ring was full does not change what a thief gets.") {
  fencepost::work_deque<int> deque({.capacity = 1, .max_overflow = 0});
  deque.push(0);
  int zeros = 0;
  std::optional<int> stolen;
  parallel(
      [&] {
        if (deque.try_push(1)) return;
        zeros = deque.pop() == 0 ? 1 : 0;
        deque.push(1);
      },
      [&] { stolen = deque.steal(); });
  check(zeros + (stolen == 0 ? 1 : 0) == 1, "the old item is taken once");
  reach(zeros == 0 ? "stolen" : "popped");
}

FENCEPOST_MODEL(
    deque, slot_is_reused_after_pop, .must_reach = {"stolen"},
    .claim = "A slow thief gets nothing from a slot that was popped and filled again.") {
  numbered_work work(1, 1);
  parallel(
      [&] {
        work.pop();
        work.push();
      },
      [&] {
        if (work.steal()) reach("stolen");
      });
  work.check_each_is_taken_once();
}

FENCEPOST_MODEL(deque, overflow_becomes_stealable, .must_reach = {"stolen from overflow"},
                .claim = "A pop moves overflowed items to where a thief finds them.") {
  numbered_work work(1, 3);
  parallel([&] { check(work.pop(), "the overflow is the owner's"); },
           [&] {
             if (work.steal() && work.steal()) reach("stolen from overflow");
           });
  work.check_each_is_taken_once();
}

FENCEPOST_MODEL(deque, refused_push_changes_nothing, .must_reach = {"accepted", "refused"},
                .check_leaks = true,
                .claim = "When the overflow stack cannot grow, a push fails and loses nothing.") {
  fencepost::work_deque<int> deque({.capacity = 1, .max_overflow = 1});
  deque.push(0);
  deque.push(1);
  bool accepted = false;
  parallel([&] { accepted = deque.try_push(2); },
           [&] { check(deque.steal() == 0, "the thief gets the oldest"); });
  check(deque.pop() == 1, "the overflowed item is kept");
  check(deque.pop() == (accepted ? std::optional(2) : std::nullopt), "so is an accepted one");
  reach(accepted ? "accepted" : "refused");
}

FENCEPOST_MODEL(deque, owner_and_two_thieves_churn, .engines = "rc11",
                .claim = "Each item is taken once while the ring fills, empties and wraps.") {
  numbered_work work(2, 1);
  parallel(
      [&] {
        work.push();
        work.pop();
        work.push();
        work.push();
        work.pop();
      },
      [&] { work.steal(); }, [&] { work.steal(); });
  work.check_each_is_taken_once();
}

// Misuse.

FENCEPOST_MODEL(deque, second_owner_races, .expect = "data-race",
                .claim = "Only one thread at a time may push and pop.") {
  fencepost::work_deque<int> deque({.capacity = 2});
  parallel_n(2, [&](int self) { deque.push(self); });
}

FENCEPOST_MODEL(deque, write_after_push_races, .expect = "data-race",
                .claim = "A push publishes only what came before it.") {
  fencepost::work_deque<int> deque({.capacity = 2});
  fencepost::cell<int> object{0};
  parallel(
      [&] {
        deque.push(0);
        object.set(7);
      },
      [&] {
        if (deque.steal()) object.get();
      });
}
