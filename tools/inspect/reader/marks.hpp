// Questions about an exported bitmap. In a mark bitmap a set bit is black and a clear one white.
#pragma once

#include <cstdint>
#include <optional>

#include <fencepost/bitmap/tricolour_layout.hpp>

#include "table.hpp"

namespace fencepost::inspect {

enum class mark_question { colour_at, first, next, previous };

struct mark_query {
  mark_question question = mark_question::colour_at;
  std::uint64_t address = 0;       // unused by `first`
  std::optional<colour> wanted{};  // by a search; nothing stands for any set bit
};

enum class mark_status { ok, none, outside, unavailable };

struct mark_place {
  std::uint64_t address;
  std::uint64_t index;
  std::uint64_t word_index;
  std::uint64_t word_address;
  std::uint64_t word;
  std::uint64_t bit_in_word;
};

struct mark_answer {
  mark_query query;
  // `none`: no object starts at the address, or the search found nothing.
  mark_status status = mark_status::none;
  std::optional<mark_place> place{};
  std::optional<colour> found{};
  // The colour is that of an object at the address, and nothing says whether one starts there.
  bool assumes_object = false;
  std::optional<std::uint64_t> unreadable_address{};
};

struct mark_change {
  colour before;
  mark_answer after;
};

// Throws inspect_error for an unknown encoding, a search that starts outside the bitmap, and a
// search for a colour that this bitmap cannot find.
mark_answer answer_query(memory_source& memory, const table& exported, const bitmap_entry& bitmap,
                         const mark_query& query);

// Sets the bit of the object that starts at `address`, which turns white to black and leaves grey
// grey. Throws inspect_error, having written nothing, if no object can start there.
mark_change set_mark(memory_source& memory, const table& exported, const bitmap_entry& bitmap,
                     std::uint64_t address);

}  // namespace fencepost::inspect
