// Addresses and values are strings, because many readers of JSON keep only 53 bits of a number.
#include <nlohmann/json.hpp>

#include "report.hpp"

namespace fencepost::inspect {
namespace {

using nlohmann::json;

json json_of(const global_value& global) {
  json object{{"type", global.type}, {"status", word_for(global.status)}, {"value", nullptr}};
  if (global.status != read_status::ok) return object;
  const bool negative = global.is_signed() && static_cast<std::int64_t>(global.bits) < 0;
  object["value"] = negative ? "-" + hex(-global.bits) : hex(global.bits);
  if (const auto meaning = meaning_of(global)) object["meaning"] = *meaning;
  return object;
}

json json_of(const bitmap_entry& bitmap) {
  return {{"name", bitmap.name},
          {"encoding", bitmap.encoding},
          {"begin", hex(bitmap.region.begin())},
          {"end", hex(bitmap.region.end())},
          {"granule_bytes", bitmap.region.granule_bytes()},
          {"words", hex(bitmap.words)},
          {"starts", bitmap.starts.empty() ? json() : json(bitmap.starts)}};
}

json json_of(const pointer_answer& answer) {
  json object{{"pointer", hex(answer.pointer)}, {"status", word_for(answer.status)}};
  if (answer.status != read_status::ok) return object;
  object["offset"] = hex(answer.offset);
  object["colours"] = answer.colours;
  object["strong"] = answer.strong;
  object["weak"] = answer.weak;
  return object;
}

json json_of(const mark_place& place) {
  return {{"address", hex(place.address)},  {"index", place.index},
          {"word_index", place.word_index}, {"word_address", hex(place.word_address)},
          {"word", hex(place.word)},        {"bit_in_word", place.bit_in_word}};
}

json json_of(const mark_answer& answer, const std::string& bitmap) {
  const mark_query& query = answer.query;
  json object{
      {"bitmap", bitmap}, {"query", word_for(query.question)}, {"status", word_for(answer.status)}};
  if (query.question != mark_question::first) object["at"] = hex(query.address);
  if (query.question != mark_question::colour_at) object["wanted"] = word_for(query.wanted);
  if (answer.place) object.update(json_of(*answer.place));
  if (answer.found) {
    object["colour"] = word_for(answer.found);
    object["assumes_object"] = answer.assumes_object;
  }
  if (answer.unreadable_address) object["unreadable_address"] = hex(*answer.unreadable_address);
  return object;
}

}  // namespace

std::string as_json(const findings& found) {
  json report{{"format", 1},
              {"globals", json::object()},
              {"bitmaps", json::array()},
              {"pointers", json::array()},
              {"marks", json::array()}};
  for (const auto& global : found.globals) report["globals"][global.name] = json_of(global);
  for (const auto& bitmap : found.bitmaps) report["bitmaps"].push_back(json_of(bitmap));
  for (const auto& answer : found.pointers) report["pointers"].push_back(json_of(answer));
  for (const auto& answer : found.marks) report["marks"].push_back(json_of(answer, found.bitmap));
  if (found.change) {
    json& change = report["set_mark"] = json_of(found.change->after, found.bitmap);
    change.erase("query");
    change["colour_before"] = word_for(found.change->before);
  }
  return report.dump(2, ' ', /*ensure_ascii=*/true, json::error_handler_t::replace) + '\n';
}

}  // namespace fencepost::inspect
