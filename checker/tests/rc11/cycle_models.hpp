// Models about load buffering that are run both on the seam and instrumented. Their expected
// verdicts are model-labelled.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include <fencepost/model.hpp>

namespace fencepost::test {

// Ways for code to go wrong on a value that no execution gives it.
namespace hazard {

inline void crash() {
  static int* volatile nowhere = nullptr;
  *nowhere = 1;
}

inline int descend(const volatile int* above) {
  const volatile int here = *above;
  return here == 0 ? descend(&here) + here : 0;
}

inline void overflow_stack() {
  const volatile int top = 0;
  descend(&top);
}

inline void divide_by_zero() {
  volatile int number = 7;
  const volatile int zero = 0;
  number = number / zero;
}

inline void raise_exception() { throw std::logic_error("an impossible value"); }

inline void free_wild_pointer() {
  const volatile std::uintptr_t address = 0x1230;
  std::free(reinterpret_cast<void*>(address));
}

inline void loop_for_ever() {
  const volatile bool again = true;
  while (again) {
  }
}

}  // namespace hazard

template <template <class> class Atomic>
struct cycle_models {
  static constexpr auto relaxed = std::memory_order_relaxed;

  // Passes on a value, by a data dependency or by a control dependency.
  static int pass_on(Atomic<int>& from, Atomic<int>& to, bool by_control) {
    const int seen = from.load(relaxed);
    if (!by_control) {
      to.store(seen, relaxed);
    } else if (seen == 1) {
      to.store(1, relaxed);
    }
    return seen;
  }

  // Two threads pass a value round. It is 1 only if the witness brought that in from outside.
  static void thin_air_with_witness(bool by_control) {
    Atomic<int> x{0}, y{0}, z{0};
    int a = 0, b = 0, witnessed = 0;
    parallel([&] { a = pass_on(x, y, by_control); }, [&] { b = pass_on(y, x, by_control); },
             [&] { z.store(1, relaxed); }, [&] { witnessed = pass_on(z, x, by_control); });
    check(a <= witnessed && b <= a, "no value comes out of thin air");
    observe(std::to_string(a) + std::to_string(b) + std::to_string(witnessed));
  }

  static void data_and_data() {
    Atomic<int> x{0}, y{0};
    int a = 0, b = 0;
    parallel(
        [&] {
          x.store(1, relaxed);
          a = pass_on(x, y, false);
        },
        [&] { b = pass_on(y, x, false); });
    check(b <= a && x.load(relaxed) <= a, "no value comes out of thin air");
    observe(std::to_string(a) + std::to_string(b));
  }

  // A cycle would give the same values as an execution without one, so only the count can show it.
  static void control_and_control() {
    Atomic<int> x{0}, y{0};
    int a = 0, b = 0;
    parallel(
        [&] {
          if ((a = x.load(relaxed)) == 0) y.store(1, relaxed);
        },
        [&] {
          if ((b = y.load(relaxed)) == 1) x.store(0, relaxed);
        });
    observe(std::to_string(a) + std::to_string(b));
  }

  // The load gives 0, or 2 if the store overtakes it. The two functions get that value.
  template <class Between, class After>
  static void around_the_store(Between between, After after) {
    Atomic<int> x{0}, y{0};
    parallel(
        [&] {
          const int seen = x.load(relaxed);
          between(seen);
          y.store(1, relaxed);
          after(seen);
          observe(std::to_string(seen));
        },
        [&] {
          if (y.load(relaxed) == 1) x.store(2, relaxed);
        });
  }

  template <class Between>
  static void before_the_store(Between between) {
    around_the_store(between, [](int) {});
  }

  static void odd_value_before_the_store(void (*go_wrong)()) {
    before_the_store([=](int seen) {
      if (seen % 2 == 1) go_wrong();
    });
  }

  static void odd_value_after_the_store(void (*go_wrong)()) {
    around_the_store([](int) {},
                     [=](int seen) {
                       if (seen % 2 == 1) go_wrong();
                       if (seen == 2) reach("cycle");
                     });
  }

  // Were there a cycle, the value would grow each time round it. There is none, so it is 0.
  static void growing_value(void (*go_wrong)()) {
    Atomic<int> x{0}, y{0};
    parallel(
        [&] {
          const int seen = x.load(relaxed);
          if (seen > 1) go_wrong();
          y.store(seen + 1, relaxed);
          check(seen == 0);
        },
        [&] { pass_on(y, x, false); });
  }

  // The block is allocated only after the store that follows the load of its address.
  template <class Block, class Between, class After>
  static void early_pointer(Between between, After after) {
    Atomic<Block*> head{nullptr};
    Atomic<int> asked{0};
    parallel(
        [&] {
          Block* const seen = head.load(relaxed);
          if (seen != nullptr) between(*seen);
          asked.store(1, relaxed);
          if (seen != nullptr) after(*seen);
        },
        [&] {
          if (asked.load(relaxed) == 1) head.store(new Block{7}, std::memory_order_release);
        });
    delete head.load(relaxed);
  }

  // An index that is read decides which atomic is loaded, and that one's value is passed on.
  static void dependency_through_a_table() {
    Atomic<int> table[2] = {0, 1};
    Atomic<int> x{0}, y{0};
    parallel(
        [&] {
          const int index = x.load(relaxed);
          y.store(table[index % 2].load(relaxed), relaxed);
          check(index == 0, "no value comes out of thin air");
        },
        [&] { pass_on(y, x, false); });
  }

  // spin(predicate) is the front end's kind of loop.
  template <class Spin>
  static void store_after_a_spin(Spin spin, bool ended_from_outside) {
    Atomic<int> x{0}, y{0};
    parallel(
        [&] {
          int seen = 0;
          spin([&] { return (seen = x.load(relaxed)) != 0; });
          y.store(1, relaxed);
          check(seen == 1, "the store does not end its own spin");
        },
        [&] {
          if (y.load(relaxed) == 1) x.store(2, relaxed);
        },
        [&] {
          if (ended_from_outside) x.store(1, relaxed);
        });
  }

  // The store does not depend on the earlier load, whatever it does on the spin's.
  template <class Spin>
  static void load_before_a_spin(Spin spin) {
    Atomic<int> x{0}, y{0}, go{0};
    parallel(
        [&] {
          const int seen = x.load(relaxed);
          spin([&] { return go.load(relaxed) == 1; });
          y.store(1, relaxed);
          check(seen == 0);
        },
        [&] {
          go.store(1, relaxed);
          spin([&] { return y.load(relaxed) == 1; });
          x.store(1, relaxed);
        });
  }
};

}  // namespace fencepost::test
