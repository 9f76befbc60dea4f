#include "instrumented/memory/shadow.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "runtime/model_memory.hpp"

namespace fencepost::detail::instrumented {
namespace {

// By kind: a one in each byte of slot::accessed whose accesses race with it.
constexpr std::array<std::uint32_t, 4> kinds_that_race{0x01000100, 0x01010101, 0x00000100,
                                                       0x00000101};

unsigned basic_kind_of(const memory_access& access) {
  return access.kind & (memory_access::writes | memory_access::atomic);
}

bool fits_a_word(const void* address, std::size_t size) {
  return size <= 8 && ((reinterpret_cast<std::uintptr_t>(address) | size) & (size - 1)) == 0;
}

bool same_size(const memory_access& one, const memory_access& other) {
  return one.bytes == other.bytes && ((one.kind ^ other.kind) & memory_access::wide) == 0;
}

bool clash(const memory_access& one, const memory_access& other) {
  if ((one.bytes & other.bytes) == 0) return false;
  return one.races_with(other) ||
         ((one.kind & other.kind & memory_access::atomic) != 0 && !same_size(one, other));
}

// Whether whatever clashes with `earlier`, which happens before `later`, also clashes with `later`.
bool replaces(const memory_access& later, const memory_access& earlier) {
  if ((later.kind & memory_access::atomic) != 0) {
    return same_size(earlier, later) && (earlier.kind & ~later.kind) == 0 &&
           (!later.has(memory_access::tolerated) || earlier.has(memory_access::tolerated)) &&
           (earlier.kind & memory_access::atomic) != 0;
  }
  return (earlier.bytes & ~later.bytes) == 0 &&
         ((later.kind & memory_access::writes) != 0 || earlier.kind == later.kind);
}

// Plain accesses that differ only in their bytes are as good as one access to all those bytes.
bool can_merge(const memory_access& one, memory_access other) {
  other.bytes = one.bytes;
  return one == other && !one.has(memory_access::atomic);
}

// Calls visit(word, bytes) until it returns something.
template <class Visitor>
const memory_access* for_each_word(const void* address, std::size_t size, Visitor visit) {
  auto start = reinterpret_cast<std::uintptr_t>(address);
  for (const std::uintptr_t end = start + size; start < end;) {
    const std::size_t count = std::min(8 - start % 8, end - start);
    const auto bytes = static_cast<std::uint8_t>(((1U << count) - 1) << start % 8);
    if (const memory_access* found = visit(start / 8, bytes)) return found;
    start += count;
  }
  return nullptr;
}

}  // namespace

inline shadow::slot& shadow::slot_for(std::uintptr_t word) {
  for (std::size_t index = word * 0x9e3779b97f4a7c15 >> 32;; ++index) {
    slot& candidate = slots_[index & slot_mask_];
    if (candidate.generation != generation_ || candidate.word == word) return candidate;
  }
}

[[gnu::cold, gnu::noinline]] void shadow::make_room() {
  const ordinary_heap scope;
  if (room_ == 0) {
    if (slots_.size() / 2 >= most_words_) return pack_all();
    grow_table();
  }
  if (has_free_record()) return;
  if (capacity_ < most_records_) return records_.resize(capacity_ *= 2);
  if (!tidy_all()) pack_all();
}

void shadow::grow_table() {
  room_ = slots_.size() * 3 / 2;
  slot_mask_ = slots_.size() * 4 - 1;
  for (const slot& old : std::exchange(slots_, std::vector<slot>(slot_mask_ + 1))) {
    if (old.generation == generation_) slot_for(old.word) = old;
  }
}

// Says whether that freed enough records to pay for the walk.
bool shadow::tidy_all() {
  std::uint32_t kept = 0;
  for (slot& each : slots_) {
    if (each.generation == generation_) kept += tidy(each);
  }
  return kept <= capacity_ / 4 * 3;
}

void shadow::pack_all() {
  for (slot& each : slots_) {
    if (each.generation != generation_) continue;
    tidy(each);
    moving_.clear();
    for (std::uint32_t next = each.first; next != 0; next = records_[next].next) {
      moving_.push_back(records_[next].access);
    }
    packed_.put(each.word, moving_);
  }
  empty_table();
  quick_floor_ = std::numeric_limits<std::size_t>::max();
}

[[gnu::cold, gnu::noinline]] void shadow::forget_packed() {
  const ordinary_heap scope;
  packed_.clear();
}

inline void shadow::remove(std::uint32_t& link) {
  const std::uint32_t removed = std::exchange(link, records_[link].next);
  records_[removed].next = std::exchange(recycled_, removed);
}

// Removes each access that a later one of its thread replaces, and returns how many are left.
[[gnu::noinline]] std::uint32_t shadow::tidy(slot& own) {
  std::uint32_t length = 0;
  for (std::uint32_t next = own.first; next != 0; next = records_[next].next, ++length) {
    memory_access& later = records_[next].access;
    for (std::uint32_t* link = &records_[next].next; *link != 0;) {
      record& earlier = records_[*link];
      if (can_merge(later, earlier.access)) later.bytes |= earlier.access.bytes;
      if (earlier.access.thread == later.thread && replaces(later, earlier.access)) {
        remove(*link);
      } else {
        link = &earlier.next;
      }
    }
  }
  own.tidied = static_cast<std::uint16_t>(std::min(length, 0xffffU));
  return length;
}

const memory_access* shadow::check_and_prune(slot& own, memory_access access,
                                             exact::known_steps known) {
  own.unpruned = 0;
  std::uint32_t length = 0;
  for (std::uint32_t* link = &own.first; *link != 0;) {
    record& earlier = records_[*link];
    if (earlier.access.thread != access.thread &&
        !known.includes(earlier.access.thread, earlier.access.index)) {
      if (clash(earlier.access, access)) return &earlier.access;
    } else if (replaces(access, earlier.access)) {
      remove(*link);
      continue;
    }
    link = &earlier.next;
    ++length;
  }
  // Accesses that try_add() took have pruned nothing, and this one may never replace them.
  if (length > 2U * own.tidied + 8) tidy(own);
  return nullptr;
}

inline void shadow::claim(slot& free, std::uintptr_t word, std::uint8_t thread) {
  free = {.word = word, .generation = generation_, .thread = thread};
  --room_;
}

inline void shadow::push(slot& own, const memory_access& access, std::uint8_t size_bit) {
  const std::uint32_t place =
      recycled_ != 0 ? std::exchange(recycled_, records_[recycled_].next) : unused_++;
  if (own.thread != access.thread) own.thread = several_threads;
  own.accessed |= std::uint32_t{access.bytes} << 8 * basic_kind_of(access);
  if ((access.kind & memory_access::atomic) != 0) own.atomic_sizes |= size_bit;
  records_[place] = {access, std::exchange(own.first, place)};
}

// Leaves a free record for the access that is being added.
[[gnu::noinline]] void shadow::unpack(slot& own) {
  const ordinary_heap scope;
  moving_.clear();
  packed_.take(own.word, moving_);
  for (; !moving_.empty(); moving_.pop_back()) {
    push(own, moving_.back(), odd_size);
    if (has_free_record()) continue;
    // The list is in neither place as a whole, so nothing can be packed now.
    records_.resize(++capacity_);
  }
}

bool shadow::try_add(const void* address, std::size_t size, memory_access access) {
  if (!fits_a_word(address, size) || !has_free_record()) return false;
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  // The mask changes nothing, but makes this a constant for a whole word.
  access.bytes = static_cast<std::uint8_t>(((1U << size) - 1) << (start & (8 - size)));
  slot& own = slot_for(start / 8);
  if (own.generation != generation_) {
    if (room_ <= quick_floor_) return false;
    claim(own, start / 8, access.thread);
  } else {
    const bool may_clash =
        (own.accessed & access.bytes * kinds_that_race[basic_kind_of(access)]) != 0 ||
        ((access.kind & memory_access::atomic) != 0 && (own.atomic_sizes & ~size) != 0);
    if (may_clash && own.thread != access.thread) return false;
    // A repeat replaces the last access, which the summary already has.
    if (memory_access& last = records_[own.first].access;
        last.thread == access.thread && last.kind == access.kind && last.bytes == access.bytes) {
      last = access;
      return true;
    }
    if (++own.unpruned == most_unpruned) return false;
  }
  push(own, access, static_cast<std::uint8_t>(size));
  return true;
}

const memory_access* shadow::add(const void* address, std::size_t size, memory_access access,
                                 exact::known_steps known) {
  if (size > 8 && (access.kind & memory_access::atomic) != 0) access.kind |= memory_access::wide;
  const auto size_bit = fits_a_word(address, size) ? static_cast<std::uint8_t>(size) : odd_size;
  const auto add_to_word = [&](std::uintptr_t word, std::uint8_t bytes) -> const memory_access* {
    if (room_ == 0 || !has_free_record()) make_room();
    access.bytes = bytes;
    slot& own = slot_for(word);
    if (own.generation != generation_) {
      claim(own, word, access.thread);
      if (!packed_.is_empty()) unpack(own);
    }
    if (const memory_access* earlier = check_and_prune(own, access, known)) return earlier;
    push(own, access, size_bit);
    return nullptr;
  };
  return for_each_word(address, size, add_to_word);
}

const memory_access* shadow::check_write(const void*& address, std::size_t size, int thread,
                                         exact::known_steps known) {
  const auto check = [&](std::uintptr_t word, std::uint8_t bytes) {
    const auto races = [&](const memory_access& earlier) {
      return earlier.thread != thread && !known.includes(earlier.thread, earlier.index) &&
             (earlier.bytes & bytes) != 0;
    };
    const memory_access* found = nullptr;
    if (const slot& own = slot_for(word); own.generation == generation_) {
      std::uint32_t next = own.first;
      while (next != 0 && !races(records_[next].access)) next = records_[next].next;
      if (next != 0) found = &records_[next].access;
    } else if (!packed_.is_empty()) {
      found = packed_.find(word, races);
    }
    if (found != nullptr) {
      address = reinterpret_cast<const void*>(word * 8 + __builtin_ctz(found->bytes));
    }
    return found;
  };
  return for_each_word(address, size, check);
}

}  // namespace fencepost::detail::instrumented
