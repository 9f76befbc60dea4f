// The random numbers of a sample, and the odds with which it makes its choices.
//
// No one setting suits every bug: some need a switch of threads at each step, and others one thread
// to run far ahead. So each sample draws a style of its own, and a long one draws again as it goes.
#pragma once

#include <cstdint>

#include "support/hash.hpp"
#include "support/thread_set.hpp"

namespace fencepost::detail::exact {

// SplitMix64. Tokens depend on its sequence, which is the same with every standard library.
class random_numbers {
 public:
  explicit random_numbers(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() { return scrambled(state_ += 0x9e3779b97f4a7c15); }
  std::uint32_t below(std::uint32_t bound) {
    return static_cast<std::uint32_t>((next() >> 32) * bound >> 32);
  }
  // Never, for odds of 0.
  bool one_in(std::uint32_t odds) { return odds != 0 && below(odds) == 0; }
  // The set must not be empty.
  int one_of(thread_set threads);

 private:
  std::uint64_t state_;
};

// What holds for the whole of a sample. A spurious event or a timeout that does not come can lead
// to a dead end, so in a long execution only a sample that always or never takes them may complete.
struct sample_freedoms {
  static sample_freedoms draw(random_numbers& random);

  bool reads_old_values = false;
  std::uint32_t spurious_odds = 0;
  std::uint32_t timeout_odds = 0;
};

// What holds for a stretch of it.
struct sample_style {
  // `length` is a guess at the number of steps in the stretch.
  static sample_style draw(random_numbers& random, const sample_freedoms& freedoms,
                           std::uint64_t length);

  bool has_priorities = false;  // or else each change point picks a thread uniformly
  std::uint32_t mean_gap = 1;   // between change points
  std::uint32_t patience = 0;   // steps that change nothing, after which a thread gives way
  std::uint32_t old_read_odds = 0;
  std::uint32_t early_write_odds = 0;
};

}  // namespace fencepost::detail::exact
