// Format 1 is a result's members in order, with no names. This file describes released bytes, so it
// must not follow changes to `result`, and includes none of its headers.
#include "shard/format_1.hpp"

#include <bit>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "support/bytes.hpp"

namespace fencepost::shard {
namespace format_1 {
namespace {

using column = nlohmann::json;
using detail::take_number;

// Takes one value from the front of the bytes, and appends it to its column of format 2.
using layout = std::function<void(std::string_view&, column&)>;

void count(std::string_view& bytes, column& out) { out.push_back(take_number(bytes)); }

void integer(std::string_view& bytes, column& out) {
  out.push_back(static_cast<std::int64_t>(take_number(bytes)));
}

void flag(std::string_view& bytes, column& out) { out.push_back(take_number(bytes) != 0); }

void real(std::string_view& bytes, column& out) {
  out.push_back(std::bit_cast<double>(take_number(bytes)));
}

void text(std::string_view& bytes, column& out) {
  const std::string_view taken = detail::take_string(bytes);
  if (out.is_null()) out["bytes"] = column::binary({});
  out["sizes"].push_back(taken.size());
  column::binary_t& joined = out["bytes"].get_binary();
  joined.insert(joined.end(), taken.begin(), taken.end());
}

layout one_of(std::vector<std::string> names) {
  return [names = std::move(names)](std::string_view& bytes, column& out) {
    if (out.is_null()) out["names"] = names;
    count(bytes, out["indices"]);
  };
}

// An optional is a list of at most one.
layout list_of(layout item) {
  return [item = std::move(item)](std::string_view& bytes, column& out) {
    const std::uint64_t size = take_number(bytes);
    out["sizes"].push_back(size);
    for (std::uint64_t i = 0; i < size; ++i) item(bytes, out["items"]);
  };
}

layout fields(std::vector<std::pair<const char*, layout>> members) {
  return [members = std::move(members)](std::string_view& bytes, column& out) {
    for (const auto& [name, member] : members) member(bytes, out[name]);
  };
}

layout pairs_of(const layout& first, const layout& second) {
  return list_of(fields({{"first", first}, {"second", second}}));
}

layout result_layout() {
  const layout engine = one_of({"rc11", "relacy"});
  const layout verdict =
      one_of({"exhausted", "bounded", "sampled", "failed", "incomplete", "vacuous", "skipped"});
  const layout failure_kind = one_of({"check", "data-race", "use-after-destroy", "leak", "deadlock",
                                      "livelock", "exception", "crash", "misuse"});
  const layout access = one_of({"load", "store", "rmw", "fence"});
  const layout step_kind = one_of({"load", "store", "rmw", "failed_cas", "wait", "fence", "read",
                                   "write", "construct", "destroy", "lock", "failed_lock", "unlock",
                                   "sleep", "wake", "notify", "choice", "spawn", "join"});

  const layout place = fields({{"file", text}, {"line", integer}, {"function", text}});
  const layout step = fields({{"thread", integer},
                              {"kind", step_kind},
                              {"detail", text},
                              {"location", integer},
                              {"read", text},
                              {"written", text},
                              {"order", list_of(integer)},
                              {"site", text},
                              {"place", place},
                              {"reads_from", integer},
                              {"stale", flag},
                              {"synchronises", flag},
                              {"spurious", flag},
                              {"culprit", flag}});
  const layout location = fields({{"name", text}, {"created", place}});
  const layout trace = fields({{"steps", list_of(step)}, {"locations", list_of(location)}});
  const layout failure = fields({{"kind", failure_kind},
                                 {"message", text},
                                 {"summary", text},
                                 {"place", place},
                                 {"thread", integer},
                                 {"trace", trace},
                                 {"schedule", text},
                                 {"replay", text}});
  const layout site = fields({{"name", text}, {"access", access}, {"order", integer}});
  const layout site_use = fields({{"named", flag},
                                  {"place", place},
                                  {"executions", count},
                                  {"in_parallel", flag},
                                  {"while_waiting", flag}});

  return fields({{"engine", engine},
                 {"verdict", verdict},
                 {"ok", flag},
                 {"memory", text},
                 {"compiler", text},
                 {"message", text},
                 {"executions", count},
                 {"blocked", count},
                 {"seconds", real},
                 {"outcomes", pairs_of(text, count)},
                 {"reached", list_of(text)},
                 {"load_buffering_races", list_of(fields({{"read", text}, {"write", text}}))},
                 {"notes", list_of(text)},
                 {"failure", list_of(failure)},
                 {"share_finished", flag},
                 {"failed_part", count},
                 {"sites", pairs_of(site, site_use)},
                 {"synchronisations", pairs_of(site, site)},
                 {"threads", integer},
                 {"operations", count}});
}

}  // namespace
}  // namespace format_1

std::string migrate_format_1(std::string_view bytes) {
  static const format_1::layout read_result = format_1::result_layout();
  format_1::column columns;
  read_result(bytes, columns);
  if (!bytes.empty()) throw detail::malformed_bytes();
  std::string packed;
  format_1::column::to_msgpack(columns, packed);
  return packed;
}

}  // namespace fencepost::shard
