#include "instrumented/threads/loop_watch.hpp"

#include <algorithm>

#include "instrumented/memory/copy_small.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail::instrumented {
namespace {

// A loop with more reads or writes in a turn than these is not recognised.
constexpr std::size_t most_reads_in_a_turn = 256;
constexpr std::size_t most_writes_between_reads = 16;
constexpr std::ptrdiff_t most_leaps = 3;

std::uint64_t folded(std::uint64_t left, std::uint64_t right) {
  const auto product = static_cast<unsigned __int128>(left) * right;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

std::uint64_t mixed(std::uint64_t hash, std::span<const std::uint64_t> words) {
  for (const std::uint64_t word : words) hash = folded(hash + word + 1, 0x9e3779b97f4a7c15);
  return hash;
}

std::uint64_t value_at(const void* address, std::size_t size) {
  std::uint64_t value = 0;
  copy_small(&value, address, size);
  return value;
}

}  // namespace

void loop_watch::before_write(const void* address, std::size_t size) {
  if (visits_.empty()) return;
  if (size > 8 || writes_.size() == most_writes_between_reads) return changed();
  const ordinary_heap scope;
  writes_.push_back({address, size, value_at(address, size)});
}

std::uint64_t loop_watch::fingerprint_of(const entry_frame& entry, const std::byte* stack_top,
                                         std::span<const std::uint64_t> arguments) {
  const std::span stack(entry.frame, reinterpret_cast<const std::uintptr_t*>(stack_top));
  return mixed(mixed(mixed(stack.size(), arguments), entry.callee_saved), stack);
}

void loop_watch::note_read(std::uint64_t fingerprint, std::uint32_t steps_taken) {
  const ordinary_heap scope;
  for (; !writes_.empty(); writes_.pop_back()) {
    const write& last = writes_.back();
    if (value_at(last.address, last.size) == last.old) continue;
    changed();
    break;
  }
  visits_.push_back({fingerprint, steps_taken, clock_readings_, locks_held_});
}

const loop_watch::visit* loop_watch::repeated() const {
  const std::uint64_t fingerprint = visits_.back().fingerprint;
  const std::size_t window = std::min(visits_.size(), most_reads_in_a_turn);
  for (const visit* earlier = &visits_.back(); earlier != &visits_[visits_.size() - window];) {
    --earlier;
    // A loop that lets go of a lock must not be stopped while it holds that lock.
    if (earlier->locks_held < locks_held_) return nullptr;
    if (earlier->fingerprint == fingerprint && earlier->locks_held == locks_held_) return earlier;
  }
  return nullptr;
}

bool loop_watch::may_end_with_time(const visit& earlier, std::uintptr_t code) const {
  return earlier.clock_readings != clock_readings_ &&
         std::count(leaps_.begin(), leaps_.end(), code) < most_leaps;
}

void loop_watch::leapt(std::uintptr_t code) {
  const ordinary_heap scope;
  leaps_.push_back(code);
  visits_.clear();
}

}  // namespace fencepost::detail::instrumented
