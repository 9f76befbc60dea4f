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
  std::uintptr_t caller;
  std::uint32_t size;  // which is enough for heap_size, and a model may have millions of blocks
  bool freed;
  bool is_mapping;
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

// Pages that the last execution left dirty cost less to give back than to write.
void clear(std::byte* start, std::size_t size) {
  const std::size_t head = round_up(reinterpret_cast<std::uintptr_t>(start), map_unit) -
                           reinterpret_cast<std::uintptr_t>(start);
  const std::size_t whole = size > most_filled ? (size - head) / map_unit * map_unit : 0;
  if (whole == 0) return void(std::memset(start, 0, size));
  std::memset(start, 0, head);
  platform::discard(start + head, whole);
  std::memset(start + head + whole, 0, size - head - whole);
}

enum class contents : std::uint8_t { filled, zeroed, mapped };

void* reuse(std::size_t size, std::size_t alignment, std::uintptr_t caller, contents wanted) {
  model_run* const run = running_model();
  void* const memory =
      run != nullptr ? run->block_to_reuse(size, alignment, {nullptr, caller}) : nullptr;
  block* const holder = is_heap(memory) ? block_holding(memory) : nullptr;
  if (holder == nullptr || !holder->freed) return nullptr;
  const ordinary_heap scope;
  holder->freed = false;
  holder->caller = caller;
  --arenas[thread_of(holder->start)].freed;
  return std::memset(memory, wanted == contents::filled ? filling : 0, size);
}

void* allocate_block(std::size_t size, std::size_t alignment, std::uintptr_t caller,
                     contents wanted) {
  // Larger than any machine could give: the model may be testing what it does without memory.
  if (size >= std::size_t{1} << 46) return nullptr;
  if (void* reused = wanted != contents::mapped ? reuse(size, alignment, caller, wanted) : nullptr)
    return reused;
  arena& own = *entered;
  const ordinary_heap scope;
  const int thread = static_cast<int>(&own - arenas.data());
  const std::uintptr_t origin = region_start(thread);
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
  const std::size_t filled = wanted == contents::filled ? std::min(end - start, most_filled) : 0;
  const std::uintptr_t dirty_end = std::min(end, own.used_ever);
  std::memset(memory, filling, filled);
  if (start + filled < dirty_end) clear(memory + filled, dirty_end - start - filled);
  own.top = end;
  own.used_ever = std::max(own.used_ever, end);
  arenas_in_use |= thread_bit(thread);
  own.blocks.push_back({reinterpret_cast<std::uintptr_t>(memory), caller,
                        static_cast<std::uint32_t>(size), false, wanted == contents::mapped});
  if (model_run* run = running_model()) run->allocated(memory);
  return memory;
}

void split_at(const void* address) {
  block* const holder = block_holding(address);
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  if (holder == nullptr || holder->start == at) return;
  block upper = *holder;
  holder->size = static_cast<std::uint32_t>(at - holder->start);
  upper.start = at;
  upper.size -= holder->size;
  std::vector<block>& blocks = arenas[thread_of(at)].blocks;
  blocks.insert(blocks.begin() + (holder - blocks.data()) + 1, upper);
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

bool is_stack(const void* address) noexcept {
  if (!contains(address)) return false;
  const std::span<std::byte> pages = arenas[thread_holding(address)].stack_pages;
  return address >= pages.data() && address < pages.data() + pages.size();
}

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
  return address >= bytes_at(heap_top(thread_of(reinterpret_cast<std::uintptr_t>(address))));
}

void* allocate(std::size_t size, std::size_t alignment, std::uintptr_t caller) noexcept {
  return allocate_block(size, alignment, caller, contents::filled);
}

void* allocate_zeroed(std::size_t size, std::uintptr_t caller) noexcept {
  return allocate_block(size, alignof(std::max_align_t), caller, contents::zeroed);
}

void* allocate_pages(std::size_t size, std::uintptr_t caller) noexcept {
  return allocate_block(size, platform::page_size(), caller, contents::mapped);
}

void release(void* memory, std::uintptr_t caller) noexcept {
  block* const holder = block_holding(memory);
  const bool whole = holder != nullptr && bytes_at(holder->start) == memory && !holder->is_mapping;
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
  if (!whole) return;
  // Other threads may have run meanwhile, and moved the list.
  if (!std::exchange(block_holding(memory)->freed, true))
    ++arenas[thread_of(reinterpret_cast<std::uintptr_t>(memory))].freed;
}

bool is_mapping(const void* start, std::size_t size) noexcept {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  for (std::uintptr_t at = first; at < first + size;) {
    const block* const holder = is_heap(bytes_at(at)) ? block_holding(bytes_at(at)) : nullptr;
    if (holder == nullptr || holder->freed || !holder->is_mapping) return false;
    at = holder->start + holder->size;
  }
  return true;
}

void release_pages(const void* start, std::size_t size) noexcept {
  const ordinary_heap scope;
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  split_at(start);
  split_at(bytes_at(first + size));
  for (std::uintptr_t at = first; at < first + size;) {
    block& holder = *block_holding(bytes_at(at));
    holder.freed = true;
    ++arenas[thread_of(at)].freed;
    at += holder.size;
  }
}

platform::address_range block_around(const void* address) noexcept {
  const block* const holder = is_heap(address) ? block_holding(address) : nullptr;
  return holder != nullptr ? platform::address_range{holder->start, holder->size}
                           : platform::address_range{};
}

std::uintptr_t heap_top(int thread) noexcept {
  return region_start(thread) + stagger(thread) + arenas[thread].top;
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
