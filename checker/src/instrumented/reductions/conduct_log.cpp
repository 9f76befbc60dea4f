#include "instrumented/reductions/conduct_log.hpp"

#include <algorithm>

#include "runtime/arena.hpp"
#include "support/hash.hpp"

namespace fencepost::detail::instrumented {
namespace {

// It may run on a thread of the model, where a call of memcpy would count as the model's own read.
std::uint64_t hash_with_contents(std::uint64_t hash, platform::address_range bytes) {
  const auto* const start = reinterpret_cast<const std::uint8_t*>(bytes.start);
  for (std::size_t done = 0; done < bytes.size; done += 8) {
    std::uint64_t word = 0;
    if (bytes.size - done >= sizeof word) {
      __builtin_memcpy(&word, start + done, sizeof word);
    } else {
      for (std::size_t at = done; at < bytes.size; ++at) word = word << 8 | start[at];
    }
    hash = hash_with(hash, word);
  }
  return hash;
}

}  // namespace

void conduct_log::begin_run() {
  for (const int thread : each_thread(std::exchange(logged_, 0))) entries_[thread].clear();
  open_writes_.clear();
}

void conduct_log::add(int thread, std::uint64_t effect) {
  if (!is_kept_ || thread == 0) return;
  const ordinary_heap scope;
  logged_ |= thread_bit(thread);
  entries_[thread].push_back(effect);
}

[[gnu::noinline]] void conduct_log::add_access(int thread, platform::address_range bytes,
                                               bool writes) {
  constexpr std::size_t most_open = 64;
  if (writes) take_values_in(bytes);
  if (thread == 0 ||
      (bytes.start - model_memory::base) / model_memory::region_size == std::size_t(thread))
    return;
  const std::uint64_t place = bytes.start * 0x9e3779b97f4a7c15 + 2 * bytes.size + (writes ? 1 : 0);
  // A wild address crashes here, before any write to it is open.
  const std::uint64_t with_value = hash_with_contents(place, bytes);
  add(thread, writes ? place : with_value);
  if (!writes) return;
  if (open_writes_.size() == most_open) take_values_in(open_writes_.front().bytes);
  const ordinary_heap scope;
  open_writes_.push_back({bytes, thread, entries_[thread].size() - 1});
}

[[gnu::noinline]] void conduct_log::take_values_in(platform::address_range bytes) {
  std::erase_if(open_writes_, [&](const open_write& each) {
    if (!bytes.holds(each.bytes.start) && !each.bytes.holds(bytes.start)) return false;
    std::uint64_t& entry = entries_[each.thread][each.entry];
    entry = hash_with_contents(entry, each.bytes);
    return true;
  });
}

std::span<const std::uint64_t> conduct_log::of(int thread) {
  take_values();
  return entries_[thread];
}

}  // namespace fencepost::detail::instrumented
