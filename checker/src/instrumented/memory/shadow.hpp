// Finds races on plain memory, which stays out of the graph: for each 8 bytes it keeps the earlier
// accesses of this run that a later one could still race with, and a summary of them that usually
// shows at a glance that none can.
//
// That takes over a hundred bytes for each word, so the table has a limit. When it is full, all its
// words move to packed_accesses.hpp, and each comes back when it is next used.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "exact/front_end.hpp"
#include "instrumented/memory/memory_access.hpp"
#include "instrumented/memory/packed_accesses.hpp"

namespace fencepost::detail::instrumented {

class shadow {
 public:
  // Each limit is rounded up to the next size that its table grows to.
  explicit shadow(std::size_t most_words = 32768, std::uint32_t most_records = 65536)
      : most_words_(most_words), most_records_(most_records) {}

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
    empty_table();
    quick_floor_ = 0;
    if (!packed_.is_empty()) forget_packed();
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
    std::uint16_t tidied = 0;   // the list's length when it was last tidied
  };

  slot& slot_for(std::uintptr_t word);
  bool has_free_record() const { return unused_ != capacity_ || recycled_ != 0; }
  void empty_table() {
    ++generation_;
    room_ = slots_.size() / 2;
    unused_ = 1;
    recycled_ = 0;
  }
  void make_room();
  void grow_table();
  bool tidy_all();
  void pack_all();
  void unpack(slot& own);
  void forget_packed();
  void claim(slot& free, std::uintptr_t word, std::uint8_t thread);
  void push(slot& own, const memory_access& access, std::uint8_t size_bit);
  const memory_access* check_and_prune(slot& own, memory_access access, exact::known_steps known);
  std::uint32_t tidy(slot& own);
  void remove(std::uint32_t& link);

  std::size_t most_words_;
  std::uint32_t most_records_;
  std::vector<slot> slots_ = std::vector<slot>(1024);
  std::size_t slot_mask_ = 1023;
  std::size_t room_ = 512;  // for more words, before the table must grow
  // try_add() claims a slot only if there is more room than this. Once words have been packed there
  // never is, since a word that the table lacks may then have accesses.
  std::size_t quick_floor_ = 0;
  std::uint64_t generation_ = 1;
  std::vector<record> records_ = std::vector<record>(1024);
  std::uint32_t capacity_ = 1024;
  std::uint32_t unused_ = 1;
  std::uint32_t recycled_ = 0;  // a list
  packed_accesses packed_;
  std::vector<memory_access> moving_;  // one word's, on their way to or from packed_
};

}  // namespace fencepost::detail::instrumented
