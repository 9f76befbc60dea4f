// What both harnesses ask of a target's memory.
#pragma once

#include "reader/findings.hpp"
#include "report.hpp"

namespace inspect_fuzz {

// Where an input of the table harness lies in memory. It starts with the anchor.
inline constexpr std::uint64_t image_address = 0x20000;

// One question at a time, since one that is refused ends an inspection.
inline void ask_everything(fencepost::inspect::memory_source& memory, std::uint64_t anchor) {
  using namespace fencepost;
  using namespace fencepost::inspect;
  const auto attempt = [](const auto& step) {
    try {
      step();
    } catch (const inspect_error& error) {
      printable(error.what());
    }
  };
  attempt([&] {
    findings found = examine(memory, anchor, {});
    const table exported = read_table(memory, anchor);
    attempt([&] { found.pointers.push_back(decode_pointer(found.globals, 0x100000001040)); });
    if (!exported.bitmaps.empty()) {
      // The anchor's revision may be any number, so it also serves to choose the question.
      const std::uint64_t choice = read_revision(memory, anchor);
      const bitmap_entry& bitmap = exported.bitmaps[(choice >> 8 & 0xff) % exported.bitmaps.size()];
      mark_query query{static_cast<mark_question>(choice & 3),
                       bitmap.region.begin() + (choice >> 16)};
      if ((choice & 16) == 0) query.wanted = static_cast<colour>(choice >> 2 & 3);
      attempt([&] { found.marks.push_back(answer_query(memory, exported, bitmap, query)); });
      attempt([&] { examine(memory, anchor, {.marks = {query}}); });
    }
    as_text(found);
    as_json(found);
  });
}

}  // namespace inspect_fuzz
