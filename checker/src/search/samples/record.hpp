// What it takes to run a sample again.
#pragma once

#include <algorithm>
#include <cstdint>

#include "search/samples/style.hpp"

namespace fencepost::detail::exact {

struct sample_record {
  // An event's index has 32 bits, and a step may be two events.
  static constexpr std::uint64_t most_steps = 2'000'000'000;

  std::uint64_t seed = 0;
  std::uint64_t expected_steps = 0;  // among which it spreads its change points
  std::uint64_t steps = 0;           // of all its threads
  std::uint32_t fingerprint = 0;     // of its threads and operations

  bool operator==(const sample_record&) const = default;
};

// The samples that follow from one seed.
class sample_series {
 public:
  // A sample may take `steps_for_each` times a model's .max_steps, up to `most`.
  sample_series(std::uint64_t seed, std::uint64_t max_steps, std::uint64_t steps_for_each,
                std::uint64_t most = sample_record::most_steps)
      : seeds_(seed), limit_(std::min(max_steps, most / steps_for_each) * steps_for_each) {}

  sample_record next() {
    constexpr std::uint64_t first_guess = 64;
    return {seeds_.next(), shortest_ != 0 ? shortest_ : first_guess, limit_};
  }
  void note_complete(const sample_record& taken) {
    if (shortest_ == 0 || taken.steps < shortest_) shortest_ = taken.steps;
  }
  std::uint64_t limit() const { return limit_; }

 private:
  random_numbers seeds_;
  std::uint64_t limit_;
  std::uint64_t shortest_ = 0;
};

}  // namespace fencepost::detail::exact
