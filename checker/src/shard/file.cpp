// A shard's JSON. "models" is for people and their tools; a merge reads "shard".
#include <sstream>

#include <fmt/format.h>
#include <boost/algorithm/hex.hpp>
#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include "process/transport.hpp"
#include "report/check_json.hpp"
#include "shard/format_1.hpp"
#include "shard/nesting.hpp"
#include "shard/shard.hpp"

namespace fencepost::shard {
namespace {

// An ordered_json looks through all its keys to add one, so it must never parse a list of outcomes.
using nlohmann::json;
using nlohmann::ordered_json;

constexpr int current_format = 2;

// Of the values, so that a file keeps its checksum if it is indented or ordered anew.
std::string checksum_of(json document) {
  document.at("shard").erase("checksum");
  boost::crc_32_type sum;
  const json leaves = document.flatten();
  for (const auto& [path, value] : leaves.items()) {
    const std::string leaf = path + (value.is_number() ? json(value.get<double>()) : value).dump();
    sum.process_bytes(leaf.data(), leaf.size());
  }
  return fmt::format("{:08x}", sum.checksum());
}

// Names and labels need not be UTF-8, and must come back as they were.
ordered_json search_json(const search& share) {
  const model& searched = share.searched;
  ordered_json labels = ordered_json::array();
  for (const std::string& label : searched.options.must_reach) {
    labels.push_back(boost::algorithm::hex(label));
  }
  const std::optional<failure_kind> expected = searched.options.expect.kind;
  return {{"name", boost::algorithm::hex(searched.name)},
          {"file", boost::algorithm::hex(searched.place.file)},
          {"line", searched.place.line},
          {"must_reach", labels},
          {"expect", expected ? to_string(*expected) : ""},
          {"result", boost::algorithm::hex(detail::pack(share.found))}};
}

std::string bytes_in(const json& digits) {
  return boost::algorithm::unhex(digits.get<std::string>());
}

// The release that wrote it had only the one memory model.
result result_from_format_1(const std::string& bytes) {
  result found = detail::unpack_or_throw(migrate_format_1(bytes));
  if (found.engine == engine::rc11 && found.verdict != verdict::skipped) {
    found.memory_model = memory_model::rc11;
  }
  return found;
}

result result_from(const std::string& bytes, const json& format) {
  if (format == 1) return result_from_format_1(bytes);
  if (is_nested_too_deeply(bytes)) throw bad_shards("is nested too deeply to be a shard");
  return detail::unpack_or_throw(bytes);
}

search search_from(const json& stored, const json& format) {
  model searched{
      bytes_in(stored.at("name")), {}, {}, {bytes_in(stored.at("file")), stored.at("line")}};
  for (const json& label : stored.at("must_reach")) {
    searched.options.must_reach.push_back(bytes_in(label));
  }
  searched.options.expect.kind = from_string<failure_kind>(stored.at("expect").get<std::string>());
  return {searched, result_from(bytes_in(stored.at("result")), format)};
}

// Given a callback, the parser would look through a list again after each of its objects.
json parse_shallow(std::istream& text) {
  std::ostringstream whole;
  whole << text.rdbuf();
  if (is_text_nested_too_deeply(whole.view())) {
    throw bad_shards("is nested too deeply to be a shard");
  }
  return json::parse(whole.view());
}

record record_from(const json& document) {
  if (!document.contains("shard")) {
    throw bad_shards("is not a shard; make one with `check --shard I/N --json`");
  }
  const json& stored = document.at("shard");
  const json& format = stored.at("format");
  if (document.at("format") != 1 || (format != 1 && format != current_format)) {
    throw bad_shards("was written by another version of Fencepost; merge it with that one");
  }
  if (stored.at("checksum") != checksum_of(document)) {
    throw bad_shards("is damaged or was edited: its checksum is wrong");
  }
  record done{.shard = {stored.at("index"), stored.at("count")},
              .program = stored.at("program"),
              .time_limit = stored.at("time_limit")};
  const auto [index, count] = done.shard;
  if (index < 1 || index > count || count > most_shards) {
    throw bad_shards("is damaged: there is no shard " + to_string(done.shard));
  }
  for (const json& each : stored.at("searches")) {
    done.searches.push_back(search_from(each, format));
  }
  return done;
}

}  // namespace

std::string to_json(const record& done) {
  ordered_json searches = ordered_json::array();
  for (const search& each : done.searches) searches.push_back(search_json(each));
  ordered_json document = detail::check_document(report_of(done));
  document["shard"] = {{"format", current_format},      {"index", done.shard.index},
                       {"count", done.shard.count},     {"program", done.program},
                       {"time_limit", done.time_limit}, {"searches", searches}};
  document["shard"]["checksum"] = checksum_of(json::parse(detail::dump_json(document)));
  return detail::dump_json(document) + '\n';
}

record from_json(std::istream& text, const std::string& source) {
  try {
    record done = record_from(parse_shallow(text));
    done.source = source;
    return done;
  } catch (const bad_shards& error) {
    throw bad_shards(fmt::format("{} {}", source, error.what()));
  } catch (const json::parse_error& error) {
    throw bad_shards(
        fmt::format("{} is not the JSON of a whole shard: {:.200}", source, error.what()));
  } catch (const std::exception& error) {
    throw bad_shards(fmt::format("{} is damaged: {}", source, error.what()));
  }
}

}  // namespace fencepost::shard
