// Finds races on plain memory, which stays out of the graph: for each 8 bytes it keeps the earlier
// accesses of this run that a later one could still race with, and a summary of them that usually
// shows at a glance that none can.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "exact/front_end.hpp"

namespace fencepost::detail::instrumented {

struct memory_access {
  static constexpr std::uint8_t reads = 0;
  static constexpr std::uint8_t writes = 1;
  static constexpr std::uint8_t atomic = 2;
  static constexpr std::uint8_t unseen = 4;  // by code without hooks, so it may have been atomic
  static constexpr std::uint8_t wide = 8;    // an atomic of more than one word
  static constexpr std::uint8_t is_volatile = 16;
  // For promotion.hpp.
  static constexpr std::uint8_t tolerated = 32;    // a read under a function that may race
  static constexpr std::uint8_t still_plain = 64;  // atomic only to such a read, or to its write
  static constexpr std::uint8_t announced = 128;   // by a hook, so the next instructions make it

  bool has(std::uint8_t any_of) const { return (kind & any_of) != 0; }

  // Of two that are not ordered, and have a byte in common.
  bool races_with(const memory_access& other) const {
    if (!has(writes) && !other.has(writes)) return false;
    if (!has(atomic) || !other.has(atomic)) return true;
    return (has(still_plain) || other.has(still_plain)) && !has(tolerated) && !other.has(tolerated);
  }

  std::uintptr_t code;
  // It happens before whatever this step of its thread does: the next one, or itself if atomic.
  std::uint32_t index;
  std::uint8_t thread;
  std::uint8_t kind;
  std::uint8_t bytes = 0;  // a bit for each byte of the word
};

class shadow {
 public:
  // An earlier access that is not ordered with this one, and races with it or is an atomic one of
  // another size; or null.
  const memory_access* add(const void* address, std::size_t size, memory_access access,
                           exact::known_steps known);
  // Adds it if the summary shows that add() would find nothing, and says whether it did.
  bool try_add(const void* address, std::size_t size, memory_access access);
  // For a write that nothing may follow, such as free(). Sets `address` to the word that races.
  const memory_access* check_write(const void*& address, std::size_t size, int thread,
                                   exact::known_steps known);

  // For a new run, and whenever everything so far happens before everything to come.
  void clear() {
    ++generation_;
    room_ = slots_.size() / 2;
    unused_ = 1;
    recycled_ = 0;
  }

 private:
  static constexpr std::uint8_t several_threads = 0xff;
  static constexpr std::uint8_t most_unpruned = 64;
  static constexpr std::uint8_t odd_size = 0xff;

  struct record {
    memory_access access;
    std::uint32_t next;  // 0 ends the list
  };

  struct alignas(32) slot {
    std::uintptr_t word = 0;
    std::uint64_t generation = 0;
    std::uint32_t first = 0;
    // The summary, of every access so far, pruned or not.
    std::uint32_t accessed = 0;     // their bytes, in the byte that `writes` and `atomic` number
    std::uint8_t atomic_sizes = 0;  // 1, 2, 4 and 8, or-ed; or odd_size
    std::uint8_t thread = 0;
    std::uint8_t unpruned = 0;  // added since the list was last walked
  };

  slot& slot_for(std::uintptr_t word);
  void grow();
  void claim(slot& free, std::uintptr_t word, std::uint8_t thread);
  void push(slot& own, const memory_access& access, std::uint8_t size_bit);
  const memory_access* check_and_prune(slot& own, memory_access access, exact::known_steps known);

  std::vector<slot> slots_ = std::vector<slot>(1024);
  std::size_t slot_mask_ = 1023;
  std::size_t room_ = 512;  // for more words, before the table must grow
  std::uint64_t generation_ = 1;
  std::vector<record> records_ = std::vector<record>(1024);
  std::uint32_t capacity_ = 1024;
  std::uint32_t unused_ = 1;
  std::uint32_t recycled_ = 0;  // a list
};

}  // namespace fencepost::detail::instrumented
