// Pays for an allocation from a budget that all threads share, and learns whether it was covered.
#include <atomic>
#include <cstdint>
#include <mutex>

#include <fencepost/pacer.hpp>

#include "harness.hpp"

namespace bench {
namespace {

constexpr std::int64_t ample_bytes = std::int64_t{1} << 46;

struct our_budget {
  our_budget() { pacer.begin(ample_bytes, 1.1); }
  bool claim(std::int64_t words) { return pacer.claim(words).covered(); }

  fencepost::pacer pacer{{.max_capacity = ample_bytes}};
};

struct bare_budget {
  bool claim(std::int64_t words) {
    return left->fetch_sub(words, std::memory_order_relaxed) >= words;
  }

  fencepost::padded<std::atomic<std::int64_t>> left{ample_bytes};
};

struct locked_budget {
  bool claim(std::int64_t words) {
    const std::lock_guard guard(lock);
    left -= words;
    return left >= 0;
  }

  std::mutex lock;
  std::int64_t left = ample_bytes;
};

template <class Budget>
void claim_words(benchmark::State& state, Budget& budget) {
  measure(state, [&] {
    std::int64_t words = 64;
    asm volatile("" : "+r"(words));  // a size that the compiler does not know
    benchmark::DoNotOptimize(budget.claim(words));
  });
}

[[maybe_unused]] const bool pacing_is_registered = [] {
  add("claim/fencepost", claim_words<our_budget>);
  add("claim/fetch_sub", claim_words<bare_budget>);
  add("claim/mutex", claim_words<locked_budget>);
  return true;
}();

}  // namespace
}  // namespace bench
