// Stress scenarios: the primitives on real threads, for the sanitizers to watch.
//
//   FENCEPOST_STRESS(counter, loses_nothing) {
//     fencepost::atomic<int> total{0};
//     round.parallel([&](fencepost::stress::worker& self) {
//       self.maybe_yield();
//       total.fetch_add(1, std::memory_order_relaxed);
//     });
//     fencepost::stress::require(total.load() == round.threads(), "every addition counts");
//   }
//
// A body is one round, of a few milliseconds. The harness repeats it, with fresh random numbers,
// until the scenario's share of the time is spent.
//
// Between the start and the join of parallel(), nothing here orders one thread after another: a
// lock, an acquire or a shared generator would give ThreadSanitizer the very edge that a faulty
// primitive fails to supply. Scenarios should keep to the same rule, with relaxed bookkeeping.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <vector>

namespace fencepost::stress {

// Under the checker's sampler, any timed wait may time out, however far off its deadline is.
#ifdef FENCEPOST_INSTRUMENTED
inline constexpr bool has_real_time = false;
#else
inline constexpr bool has_real_time = true;
#endif

// These report and end the process, because other threads may be waiting for the caller.
[[noreturn]] void fail(std::string_view message, const char* file = __builtin_FILE(),
                       int line = __builtin_LINE());
[[noreturn]] void cannot_start_thread(const std::system_error& cause);

// Must hold; any thread may call it.
inline void require(bool condition, std::string_view message, const char* file = __builtin_FILE(),
                    int line = __builtin_LINE()) {
  if (!condition) fail(message, file, line);
}

// The scenarios are also built without exceptions, where a failure ends the process by itself.
template <class Exception, class Attempt, class Handler>
void or_else(const Attempt& attempt, [[maybe_unused]] const Handler& handle) {
#ifdef __cpp_exceptions
  try {
    attempt();
  } catch (const Exception& error) {
    handle(error);
  }
#else
  attempt();
#endif
}

// One thread's random choices. The seed fixes them, though not the schedule.
class dice {
 public:
  explicit dice(std::uint64_t seed) : generator_(seed) {}

  std::uint64_t random() { return generator_(); }
  std::size_t below(std::size_t bound) { return random() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }

  void maybe_yield(std::size_t odds = 16) {
    if (one_in(odds)) std::this_thread::yield();
  }

 private:
  std::mt19937_64 generator_;
};

class worker : public dice {
 public:
  worker(int index, std::uint64_t seed) : dice(seed), index_(index) {}

  int index() const { return index_; }

 private:
  int index_;
};

class round_context : public dice {
 public:
  round_context(int threads, std::uint64_t seed) : dice(seed), threads_(threads) {}

  // What --threads asked for: at least 2.
  int threads() const { return threads_; }

  // Runs `body` on threads() threads, or on `count`, and joins them.
  void parallel(const std::function<void(worker&)>& body) { parallel(threads_, body); }

  void parallel(int count, const std::function<void(worker&)>& body) {
    // Holds the early threads back, or they would finish before the last one starts.
    std::atomic<int> absent{count};
    const auto run = [&](int index, std::uint64_t seed) {
      worker self(index, seed);
      absent.fetch_sub(1, std::memory_order_relaxed);
      while (absent.load(std::memory_order_relaxed) != 0) std::this_thread::yield();
      or_else<std::exception>([&] { body(self); },
                              [](const std::exception& error) {
                                fail(std::string("uncaught exception: ") + error.what());
                              });
    };
    std::vector<std::jthread> running;
    running.reserve(count);
    for (int index = 0; index < count; ++index) {
      or_else<std::system_error>([&] { running.emplace_back(run, index, random()); },
                                 cannot_start_thread);
    }
  }

 private:
  int threads_;
};

struct registration {
  registration(const char* name, void (*body)(round_context&));
};

}  // namespace fencepost::stress

// Defines and registers the scenario "suite.name". Its body sees a round_context called `round`.
#define FENCEPOST_STRESS(suite, name)                                                     \
  static void fencepost_stress_##suite##_##name(::fencepost::stress::round_context&);     \
  static const ::fencepost::stress::registration fencepost_stress_entry_##suite##_##name( \
      #suite "." #name, fencepost_stress_##suite##_##name);                               \
  static void fencepost_stress_##suite##_##name(::fencepost::stress::round_context& round)
