// A stand-in for the model API on real threads, so that ci/known-bugs can stress the very same
// sources under ThreadSanitizer. It has only what models/known_bugs uses.
#pragma once

#include <atomic>
#include <cstdlib>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <fencepost/sync.hpp>

namespace fencepost {

inline std::map<std::string, void (*)()> stand_in_models;

inline void check(bool condition, std::string_view message) {
  if (condition) return;
  std::cerr << "check failed: " << message << '\n';
  std::_Exit(1);
}

inline void reach(std::string_view /*label*/) {}

// The threads meet before they start, and then each idles for a random moment, so that their few
// steps overlap in many ways. The meeting is relaxed, and so hides no race.
template <class Function>
void parallel_n(int count, Function function) {
  static std::minstd_rand random;
  std::atomic<int> absent{count};
  std::vector<std::jthread> threads;
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index, delay = random() % (1U << random() % 8)] {
      absent.fetch_sub(1, std::memory_order_relaxed);
      spin_until([&] { return absent.load(std::memory_order_relaxed) == 0; });
      for (auto left = delay; left != 0; --left) absent.load(std::memory_order_relaxed);
      function(index);
    });
  }
}

template <class First, class Second>
void parallel(First first, Second second) {
  parallel_n(2, [&](int index) { index == 0 ? first() : second(); });
}

}  // namespace fencepost

#define FENCEPOST_MODEL(suite, name, ...)                                          \
  static void model_##name();                                                      \
  static const bool registered_##name =                                            \
      ::fencepost::stand_in_models.emplace(#suite "." #name, model_##name).second; \
  static void model_##name()
