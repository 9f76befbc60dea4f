// What padded<> buys: each thread does an epoch's entry and exit on a slot of its own.
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include <fencepost/padded.hpp>

#include "harness.hpp"

namespace bench {
namespace {

template <std::size_t Bytes>
struct alignas(fencepost::padding_size) spaced_slots {
  struct alignas(Bytes) slot {
    std::atomic<std::uint64_t> state{0};
  };
  std::array<slot, 8> slots;
};

template <class Slots>
void announce(benchmark::State& state, Slots& shared) {
  std::atomic<std::uint64_t>& own = shared.slots.at(state.thread_index()).state;
  measure(state, [&] {
    own.exchange(1, std::memory_order_acquire);
    own.store(0, std::memory_order_release);
  });
}

[[maybe_unused]] const bool padding_is_registered = [] {
  add("padding/fencepost", announce<spaced_slots<fencepost::padding_size>>);
  add("padding/64_bytes", announce<spaced_slots<64>>);
  add("padding/none", announce<spaced_slots<8>>);
  return true;
}();

}  // namespace
}  // namespace bench
