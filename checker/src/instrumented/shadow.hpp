// Finds races on plain memory, which stays out of the graph: for each 8 bytes it keeps the earlier
// accesses of this run that a later one could still race with.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "rc11/vector_clock.hpp"

namespace fencepost::detail::instrumented {

struct memory_access {
  static constexpr std::uint8_t writes = 1;
  static constexpr std::uint8_t atomic = 2;
  static constexpr std::uint8_t unseen = 4;  // by code without hooks, so it may have been atomic

  std::uintptr_t code;
  // It happens before whatever this event of its thread does: the next one, or itself if atomic.
  std::uint32_t index;
  std::uint8_t lane;
  std::uint8_t kind;
  std::uint8_t bytes = 0;  // a bit for each byte of the word
};

class shadow {
 public:
  // An earlier access that is not ordered with this one, and races with it or is an atomic one of
  // another size; or null. `known` is the thread's happens-before clock.
  const memory_access* add(const void* address, std::size_t size, memory_access access,
                           const rc11::vector_clock& known);
  // For a write that nothing may follow, such as free(). Sets `address` to the word that races.
  const memory_access* check_write(const void*& address, std::size_t size, int lane,
                                   const rc11::vector_clock& known);

  // For a new run, and whenever everything so far happens before everything to come.
  void clear() {
    ++generation_;
    words_ = 0;
    records_.resize(1);
  }

 private:
  struct record {
    memory_access access;
    std::uint32_t next;  // 0 ends the list
  };

  struct slot {
    std::uintptr_t word = 0;
    std::uint64_t generation = 0;
    std::uint32_t first = 0;
  };

  slot& slot_for(std::uintptr_t word);
  void grow();
  const memory_access* add_to_word(std::uintptr_t word, const memory_access& access,
                                   const rc11::vector_clock& known);

  std::vector<slot> slots_ = std::vector<slot>(1024);
  std::vector<record> records_ = std::vector<record>(1);
  std::size_t words_ = 0;
  std::uint64_t generation_ = 1;
};

}  // namespace fencepost::detail::instrumented
