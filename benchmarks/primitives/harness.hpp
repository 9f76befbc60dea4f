// A benchmark is named "operation/contender", and reports the operations in an iteration.
#pragma once

#include <cstdint>
#include <memory>

#include <benchmark/benchmark.h>

namespace bench {

// Operations in one iteration, where an operation is too short to stand alone.
inline constexpr int batch = 1024;

// What the threads of a benchmark share. It is made afresh for each run.
template <class Shared>
inline std::unique_ptr<Shared> shared_instance;

template <class Shared>
void add(const char* name, void (*body)(benchmark::State&, Shared&)) {
  benchmark::RegisterBenchmark(
      name, [body](benchmark::State& state) { body(state, *shared_instance<Shared>); })
      ->Setup([](const benchmark::State&) { shared_instance<Shared> = std::make_unique<Shared>(); })
      ->Teardown([](const benchmark::State&) { shared_instance<Shared>.reset(); })
      ->Threads(1)
      ->Threads(2)
      ->Threads(8)
      ->UseRealTime();
}

// Times `run_batch`, which does `operations` of them.
template <class Function>
void measure_batches(benchmark::State& state, std::int64_t operations, Function run_batch) {
  for ([[maybe_unused]] const auto iteration : state) run_batch();
  state.counters["operations"] =
      benchmark::Counter(static_cast<double>(operations), benchmark::Counter::kAvgThreads);
}

template <class Function>
void measure(benchmark::State& state, Function operation) {
  measure_batches(state, batch, [&] {
    for (int i = 0; i < batch; ++i) operation();
  });
}

}  // namespace bench
