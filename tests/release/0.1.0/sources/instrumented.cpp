// Frozen: the stored tokens describe these steps and these lines. See seam.cpp.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <fencepost/model.hpp>

using fencepost::check;
using fencepost::parallel;
using std::chrono::steady_clock;

constexpr auto relaxed = std::memory_order_relaxed;

FENCEPOST_MODEL(fails, nand) {
  unsigned word = 3;
  parallel([&] { check(__atomic_fetch_nand(&word, 1, __ATOMIC_RELAXED) == 3, "nand is first"); },
           [&] { __atomic_fetch_add(&word, 1, __ATOMIC_RELAXED); });
}

FENCEPOST_MODEL(fails, stale_read) {
  std::atomic<int> data{0};
  std::atomic<bool> flag{false};
  parallel(
      [&] {
        data.store(1, relaxed);
        std::atomic_thread_fence(std::memory_order_release);
        flag.store(true, relaxed);
      },
      [&] { check(!flag.load(relaxed) || data.load(relaxed) != 0, "the data follows the flag"); });
}

FENCEPOST_MODEL(fails, spurious_cas) {
  std::atomic<int> word{0};
  parallel([&] {
    int expected = 0;
    check(word.compare_exchange_weak(expected, 1), "a weak CAS succeeds");
  });
}

FENCEPOST_MODEL(fails, atomic_wait) {
  std::atomic<int> stage{0};
  parallel(
      [&] {
        stage.wait(0);
        check(stage.load() != 2, "the waiter runs before the last stage");
      },
      [&] {
        stage.store(1);
        stage.notify_one();
        stage.store(2);
      });
}

FENCEPOST_MODEL(fails, standard_threads, .spurious = 0) {
  std::mutex guard;
  std::condition_variable changed;
  bool ready = false;
  bool waited = false;
  std::thread waiter([&] {
    std::unique_lock held(guard);
    waited = !ready;
    changed.wait(held, [&] { return ready; });
  });
  {
    const std::lock_guard held(guard);
    ready = true;
  }
  changed.notify_one();
  waiter.join();
  check(!waited, "the thread never waits");
}

FENCEPOST_MODEL(fails, held_up) {
  parallel([] {
    const auto start = steady_clock::now();
    check(steady_clock::now() - start < std::chrono::seconds(1), "two readings are close");
  });
}

FENCEPOST_MODEL(fails, time_passes, .spurious = 0) {
  const std::atomic<bool> ready{false};
  parallel([&] {
    const auto deadline = steady_clock::now() + std::chrono::seconds(5);
    while (!ready.load()) check(steady_clock::now() < deadline, "the deadline is met");
  });
}

FENCEPOST_MODEL(fails, race) {
  int letter = 0;
  std::atomic<bool> full{false};
  parallel(
      [&] {
        letter = 7;
        full.store(true, relaxed);
      },
      [&] { check(!full.load(std::memory_order_acquire) || letter == 7); });
}

FENCEPOST_MODEL(fails, deadlock) {
  std::mutex left;
  std::mutex right;
  parallel(
      [&] {
        const std::lock_guard first(left);
        const std::lock_guard second(right);
      },
      [&] {
        const std::lock_guard first(right);
        const std::lock_guard second(left);
      });
}

FENCEPOST_MODEL(fails, livelock) {
  std::atomic<int> turn{0};
  parallel(
      [&] {
        while (turn.load() != 1) {
        }
      },
      [&] {
        turn.store(1);
        turn.store(2);
      });
}
