#include "runtime/model_memory.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <vector>

#include "platform/pages.hpp"
#include "runtime/arena.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail::model_memory {

struct block {
  std::uintptr_t start;
  std::size_t size;
  std::uintptr_t caller;
  bool freed;
};

// Blocks are listed apart from their bytes, where a model that overruns one cannot damage them.
struct arena {
  std::uintptr_t top = 0;
  std::uintptr_t used_ever = 0;  // memory above this is still zero
  std::uintptr_t mapped = 0;
  std::size_t freed = 0;
  std::vector<block> blocks;  // in address order
  std::span<std::byte> stack_pages;
};

constinit thread_local arena* entered = nullptr;

namespace {

constexpr std::size_t map_unit = std::size_t{1} << 16;
// Room for the engine's own frames, beyond what the model asked for.
constexpr std::size_t engine_stack = std::size_t{16} << 10;

// Never destroyed: a static destructor may still free a block.
std::array<arena, thread_numbers>& arenas = *new std::array<arena, thread_numbers>();
thread_set arenas_in_use = 0;

std::uintptr_t region_start(int thread) { return base + thread * region_size; }
int thread_of(std::uintptr_t address) { return static_cast<int>((address - base) / region_size); }
std::uintptr_t round_up(std::uintptr_t value, std::size_t unit) {
  return (value + unit - 1) & ~(unit - 1);
}
std::byte* bytes_at(std::uintptr_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Keeps the threads' hottest lines out of each other's cache sets.
std::size_t stagger(int thread) { return static_cast<std::size_t>(thread) * 704; }

block* block_holding(const void* address) {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  std::vector<block>& blocks = arenas[thread_of(wanted)].blocks;
  const auto after = std::partition_point(blocks.begin(), blocks.end(),
                                          [&](const block& each) { return each.start <= wanted; });
  if (after == blocks.begin()) return nullptr;
  block& found = after[-1];
  return wanted - found.start < std::max<std::size_t>(found.size, 1) ? &found : nullptr;
}

}  // namespace

std::span<std::byte> stack_of(int thread, std::size_t size) {
  std::span<std::byte>& pages = arenas[thread].stack_pages;
  const std::size_t wanted = round_up(size + engine_stack + stagger(thread), map_unit);
  if (pages.size() != wanted) {
    if (!pages.empty()) platform::unmap(pages.data(), pages.size());
    pages = {};
    const std::uintptr_t start = region_start(thread + 1) - map_unit - wanted;
    if (!platform::map_at(start, wanted)) {
      throw std::system_error(errno, std::generic_category(), "cannot map a model thread's stack");
    }
    pages = {bytes_at(start), wanted};
  }
  return pages.first(round_up(size + engine_stack, 16) + stagger(thread));
}

std::span<std::byte> map_spare(int thread, std::size_t size) {
  const std::uintptr_t start = region_start(thread) + heap_size + map_unit;
  if (!platform::map_at(start, size)) {
    throw std::system_error(errno, std::generic_category(), "cannot map a model thread's storage");
  }
  return {bytes_at(start), size};
}

arena* arena_of(int thread) noexcept { return &arenas[thread]; }

bool is_stack_guard(const void* address) noexcept {
  if (!contains(address) || is_heap(address)) return false;
  return address < arenas[thread_of(reinterpret_cast<std::uintptr_t>(address))].stack_pages.data();
}

bool is_freed(const void* address) noexcept {
  if (!is_heap(address)) return false;
  if (arenas[thread_of(reinterpret_cast<std::uintptr_t>(address))].freed == 0) return false;
  const block* holder = block_holding(address);
  return holder != nullptr && holder->freed;
}

bool is_unallocated(const void* address) noexcept {
  if (!is_heap(address)) return false;
  const int thread = thread_of(reinterpret_cast<std::uintptr_t>(address));
  return address >= bytes_at(region_start(thread) + stagger(thread) + arenas[thread].top);
}

void* allocate(std::size_t size, std::size_t alignment, std::uintptr_t caller) noexcept {
  arena& own = *entered;
  const int thread = static_cast<int>(&own - arenas.data());
  const std::uintptr_t origin = region_start(thread);
  // Larger than any machine could give: the model may be testing what it does without memory.
  if (size >= std::size_t{1} << 46) return nullptr;
  const std::uintptr_t start = round_up(own.top + stagger(thread), alignment) - stagger(thread);
  const std::uintptr_t end = start + round_up(std::max<std::size_t>(size, 1), 16);
  const std::uintptr_t needed = end + stagger(thread);
  if (needed > own.mapped) {
    const std::uintptr_t grown = std::min(round_up(needed + needed / 4, map_unit), heap_size);
    if (needed > grown || !platform::map_at(origin + own.mapped, grown - own.mapped)) {
      running_model()->give_up(
          "a thread ran out of memory: it may allocate 1.5 GiB in one execution, freed or not");
    }
    own.mapped = grown;
  }
  std::byte* const memory = bytes_at(origin + stagger(thread) + start);
  const ordinary_heap scope;
  if (start < own.used_ever) std::memset(memory, 0, std::min(end, own.used_ever) - start);
  own.top = end;
  own.used_ever = std::max(own.used_ever, end);
  arenas_in_use |= thread_bit(thread);
  own.blocks.push_back({reinterpret_cast<std::uintptr_t>(memory), size, caller, false});
  return memory;
}

std::size_t size_of(const void* memory) noexcept {
  const block* holder = block_holding(memory);
  return holder != nullptr ? holder->size : 0;
}

void release(void* memory, std::uintptr_t caller) noexcept {
  block* const holder = block_holding(memory);
  const bool whole = holder != nullptr && bytes_at(holder->start) == memory;
  if (model_run* run = running_model()) {
    const place where{nullptr, caller};
    if (!whole) {
      run->fail(failure_kind::misuse,
                "freed a pointer that this execution did not allocate; a container that outlives "
                "the execution must be changed inside outside_model()",
                where);
    }
    if (holder->freed) run->fail(failure_kind::use_after_destroy, "double free", where);
    run->freeing(memory, holder->size, where);
  }
  if (!whole || holder->freed) return;
  holder->freed = true;
  ++arenas[thread_of(holder->start)].freed;
}

std::optional<leak> find_leak() noexcept {
  std::optional<leak> found;
  for (thread_set rest = arenas_in_use; rest != 0; rest &= rest - 1) {
    const int thread = std::countr_zero(rest);
    for (const block& each : arenas[thread].blocks) {
      if (each.freed) continue;
      if (!found) found = leak{0, each.size, thread, each.caller};
      ++found->blocks;
    }
  }
  return found;
}

void reset() noexcept {
  for (; arenas_in_use != 0; arenas_in_use &= arenas_in_use - 1) {
    arena& own = arenas[std::countr_zero(arenas_in_use)];
    own.top = 0;
    own.freed = 0;
    own.blocks.clear();
  }
}

}  // namespace fencepost::detail::model_memory
