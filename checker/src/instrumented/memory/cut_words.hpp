// Atomics of different sizes on one word, as x86-64 and AArch64 run them.
//
// Such a word is cut into the pieces that its accesses make, and each piece is a location. An
// access to one piece is one operation. A wider write locks its pieces in order, and unlocks them
// with their new bytes and a new version for each boundary between them. No access reads a piece
// that is locked, and a wider read counts only if its pieces agree on those versions. So it is
// never torn, while accesses to different pieces stay as unordered as the hardware leaves them.
#pragma once

#include <bit>
#include <cstdint>

#include "instrumented/memory/atomic_memory.hpp"

namespace fencepost::detail::instrumented {

// The bits of a piece's value that are its bytes in memory.
inline constexpr std::uint64_t piece_bytes_mask = 0xffff'ffff;

inline bool can_be_cut(const void* address, std::size_t size) {
  return size <= 16 && std::has_single_bit(size) &&
         reinterpret_cast<std::uintptr_t>(address) % size == 0;
}

// Whether any word that the access lies in has been cut.
bool is_in_cut_word(const void* address, std::size_t size);

// `op` is the call as an operation on the whole.
atomic_outcome access_pieces(const atomic_op& op, std::size_t size);

}  // namespace fencepost::detail::instrumented
