#include "instrumented/shadow.hpp"

#include <algorithm>
#include <utility>

namespace fencepost::detail::instrumented {
namespace {

bool clash(const memory_access& one, const memory_access& other) {
  if ((one.bytes & other.bytes) == 0) return false;
  if ((one.kind & other.kind & memory_access::atomic) != 0) return one.bytes != other.bytes;
  return ((one.kind | other.kind) & memory_access::writes) != 0;
}

// Whether whatever clashes with `earlier`, which happens before `later`, also clashes with `later`.
bool replaces(const memory_access& later, const memory_access& earlier) {
  if ((later.kind & memory_access::atomic) != 0) {
    return earlier.bytes == later.bytes && (earlier.kind & ~later.kind) == 0 &&
           (earlier.kind & memory_access::atomic) != 0;
  }
  return (earlier.bytes & ~later.bytes) == 0 &&
         ((later.kind & memory_access::writes) != 0 || earlier.kind == later.kind);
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
    slot& candidate = slots_[index & (slots_.size() - 1)];
    if (candidate.generation != generation_ || candidate.word == word) return candidate;
  }
}

[[gnu::noinline]] void shadow::grow() {
  const ordinary_heap scope;
  for (const slot& old : std::exchange(slots_, std::vector<slot>(slots_.size() * 4))) {
    if (old.generation == generation_) slot_for(old.word) = old;
  }
}

inline const memory_access* shadow::add_to_word(std::uintptr_t word, const memory_access& access,
                                                const rc11::vector_clock& known) {
  if (words_ * 2 > slots_.size()) grow();
  slot& own = slot_for(word);
  if (own.generation != generation_) {
    own = {word, generation_, 0};
    ++words_;
  }
  std::uint32_t spare = 0;
  for (std::uint32_t* link = &own.first; *link != 0;) {
    record& earlier = records_[*link];
    if (earlier.access.lane != access.lane && earlier.access.index > known[earlier.access.lane]) {
      if (clash(earlier.access, access)) return &earlier.access;
    } else if (replaces(access, earlier.access)) {
      spare = std::exchange(*link, earlier.next);
      continue;
    }
    link = &earlier.next;
  }
  if (spare == 0) {
    const ordinary_heap scope;
    spare = static_cast<std::uint32_t>(records_.size());
    records_.emplace_back();
  }
  records_[spare] = {access, std::exchange(own.first, spare)};
  return nullptr;
}

const memory_access* shadow::add(const void* address, std::size_t size, memory_access access,
                                 const rc11::vector_clock& known) {
  return for_each_word(address, size, [&](std::uintptr_t word, std::uint8_t bytes) {
    access.bytes = bytes;
    return add_to_word(word, access, known);
  });
}

const memory_access* shadow::check_write(const void*& address, std::size_t size, int lane,
                                         const rc11::vector_clock& known) {
  const auto check = [&](std::uintptr_t word, std::uint8_t bytes) -> const memory_access* {
    const slot& own = slot_for(word);
    if (own.generation != generation_) return nullptr;
    for (std::uint32_t next = own.first; next != 0; next = records_[next].next) {
      const memory_access& earlier = records_[next].access;
      if (earlier.lane == lane || earlier.index <= known[earlier.lane]) continue;
      if ((earlier.bytes & bytes) == 0) continue;
      address = reinterpret_cast<const void*>(word * 8 + __builtin_ctz(earlier.bytes));
      return &earlier;
    }
    return nullptr;
  };
  return for_each_word(address, size, check);
}

}  // namespace fencepost::detail::instrumented
