#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fencepost/colour/globals.hpp>

#include "report.hpp"

namespace fencepost::inspect {
namespace {

std::string value_text(const global_value& global) {
  if (global.status != read_status::ok) return std::string(word_for(global.status));
  if (global.is_signed()) return std::to_string(static_cast<std::int64_t>(global.bits));
  if (const auto meaning = meaning_of(global)) return fmt::format("{} ({})", global.bits, *meaning);
  if (global.name.ends_with("mask")) return fmt::format("{:#018x}", global.bits);
  return std::to_string(global.bits);
}

std::string globals_text(const std::vector<global_value>& globals) {
  std::size_t width = 0;
  bool in_flip = false;
  for (const global_value& global : globals) {
    width = std::max(width, global.name.size());
    in_flip = in_flip || global.status == read_status::mid_flip;
  }
  std::string text;
  for (const global_value& global : globals) {
    text += fmt::format("{:{}}  {}\n", printable(global.name), width, value_text(global));
  }
  if (in_flip)
    text += "The target was in mid-flip, so the values that a flip could tear are withheld.\n";
  return text;
}

std::string bitmap_text(const bitmap_entry& bitmap) {
  return fmt::format("bitmap {}: {}, covers [{:#x}, {:#x}) in granules of {}{}\n",
                     printable(bitmap.name), printable(bitmap.encoding), bitmap.region.begin(),
                     bitmap.region.end(), bitmap.region.granule_bytes(),
                     bitmap.starts.empty() ? "" : ", object starts in " + printable(bitmap.starts));
}

std::string pointer_text(const pointer_answer& answer) {
  if (answer.status != read_status::ok) return std::string(word_for(answer.status));
  if (answer.pointer == 0) return "null";
  return fmt::format("offset {:#x}, {}{}, {} to the strong barrier, {} to the weak", answer.offset,
                     fmt::join(answer.colours, "+"), answer.colours.empty() ? "no colour" : "",
                     answer.strong, answer.weak);
}

std::string question_text(const mark_query& query) {
  if (query.question == mark_question::colour_at) return "colour at " + hex(query.address);
  const std::string search = fmt::format("{} {}", word_for(query.question), word_for(query.wanted));
  return query.question == mark_question::first ? search : search + " from " + hex(query.address);
}

std::string verdict_text(const mark_answer& answer) {
  if (answer.status == mark_status::outside) return "outside the bitmap";
  if (answer.unreadable_address)
    return "unavailable (cannot read " + hex(*answer.unreadable_address) + ")";
  if (answer.query.question != mark_question::colour_at) {
    return answer.place ? hex(answer.place->address) : "none";
  }
  if (answer.status == mark_status::none) return "no object starts here";
  return fmt::format("{}{}", word_for(answer.found),
                     answer.assumes_object ? ", if an object starts here" : "");
}

std::string place_text(const mark_place& place) {
  return fmt::format("  index {}: bit {} of word {} at {:#x}, which holds {:#018x}\n", place.index,
                     place.bit_in_word, place.word_index, place.word_address, place.word);
}

}  // namespace

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

std::optional<std::string_view> meaning_of(const global_value& global) {
  if (global.name != "phase" || global.type != "u32" || global.status != read_status::ok) {
    return std::nullopt;
  }
  return name_of(static_cast<collector_phase>(global.bits));
}

std::string as_text(const findings& found) {
  std::string text = globals_text(found.globals);
  for (const bitmap_entry& bitmap : found.bitmaps) text += bitmap_text(bitmap);
  if (text.empty()) text = "The table is empty.\n";
  if (!found.pointers.empty() || !found.marks.empty() || found.change) text += '\n';
  for (const pointer_answer& answer : found.pointers) {
    text += fmt::format("pointer {:#x}: {}\n", answer.pointer, pointer_text(answer));
  }
  for (const mark_answer& answer : found.marks) {
    text += fmt::format("{}: {}\n", question_text(answer.query), verdict_text(answer));
    if (answer.place) text += place_text(*answer.place);
  }
  if (found.change) {
    const mark_answer& after = found.change->after;
    text += fmt::format("set mark at {:#x}: was {}, is {}\n", after.query.address,
                        word_for(found.change->before), verdict_text(after));
    if (after.place) text += place_text(*after.place);
  }
  return text;
}

}  // namespace fencepost::inspect
