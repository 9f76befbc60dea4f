#include "ledger/record.hpp"

#include <algorithm>
#include <initializer_list>
#include <type_traits>

#include <nlohmann/json.hpp>

namespace fencepost::ledger {
namespace {

// Objects keep their order when they are written. Reading uses the kind whose look-ups take
// logarithmic time, whatever the file holds.
using written_json = nlohmann::ordered_json;
using read_json = nlohmann::json;

using word_list = std::initializer_list<std::string_view>;
const word_list order_words{"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
const word_list status_words{"needed",    "load-buffering", "relaxed", "removable",
                             "unreached", "undecided",      "proved"};
const word_list memory_model_words{"rc11-lb", "rc11", ""};
const word_list verdict_words{"exhausted",  "bounded", "sampled", "failed",
                              "incomplete", "vacuous", "skipped"};

// The format, stated once for both directions: field(key, member[, the words that it may be]).
template <class Entry, class Field>
void for_each_field(Entry& entry, Field field) {
  using type = std::remove_const_t<Entry>;
  if constexpr (std::is_same_v<type, race_entry>) {
    field("read", entry.read);
    field("write", entry.write);
  } else if constexpr (std::is_same_v<type, search_entry>) {
    field("engine", entry.engine);
    field("verdict", entry.verdict, verdict_words);
    field("executions", entry.executions);
  } else if constexpr (std::is_same_v<type, model_entry>) {
    field("name", entry.name);
    field("suite", entry.suite);
    field("claim", entry.claim);
    field("expect", entry.expect);
    field("memory_model", entry.memory_model, memory_model_words);
    field("assumptions", entry.assumptions);
    field("must_reach", entry.must_reach);
    field("threads", entry.threads);
    field("operations", entry.operations);
    field("spurious", entry.spurious);
    field("relacy_preemptions", entry.relacy_preemptions);
    field("searches", entry.searches);
    field("load_buffering_races", entry.load_buffering_races);
  } else if constexpr (std::is_same_v<type, use_entry>) {
    field("name", entry.model);
    field("executions", entry.executions);
  } else if constexpr (std::is_same_v<type, weakening_entry>) {
    field("order", entry.order, order_words);
    field("outcome", entry.outcome);
    field("model", entry.model);
    field("kind", entry.kind);
    field("summary", entry.summary);
    field("load_buffering_races", entry.load_buffering_races);
  } else if constexpr (std::is_same_v<type, site_entry>) {
    field("name", entry.name);
    field("suite", entry.suite);
    field("link", entry.link);
    field("access", entry.access);
    field("order", entry.order, order_words);
    field("status", entry.status, status_words);
    field("weakest", entry.weakest);
    field("reason", entry.reason);
    field("in_parallel", entry.in_parallel);
    field("models", entry.models);
    field("releases_to", entry.releases_to);
    field("acquires_from", entry.acquires_from);
    field("weakenings", entry.weakenings);
  } else {
    field("memory", entry.memory);
    field("compiler", entry.compiler);
    field("pages", entry.pages);
    field("models", entry.models);
    field("sites", entry.sites);
  }
}

template <class Value>
written_json encode(const Value& value, written_json encoded = {}) {
  if constexpr (std::is_aggregate_v<Value>) {
    for_each_field(value, [&](const char* key, const auto& member, word_list /*words*/ = {}) {
      if constexpr (std::is_same_v<decltype(member), const earlier_count&>) {
        if (!member) return;
      }
      encoded[key] = encode(member);
    });
  } else if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
    encoded = value;
  } else if constexpr (requires { value.has_value(); }) {
    if (value) encoded = *value;
  } else {
    encoded = written_json::array();
    for (const auto& each : value) encoded.push_back(encode(each));
  }
  return encoded;
}

void expect_that(bool holds, const std::string& path, const std::string& wanted) {
  if (!holds) throw bad_ledger("it is damaged: " + path + " should be " + wanted);
}

const read_json& member_of(const read_json& object, const char* key, const std::string& path) {
  const auto found = object.find(key);
  if (found == object.end()) throw bad_ledger("it is damaged: " + path + " is missing");
  return *found;
}

void expect_word(const read_json& from, const std::string& path, word_list words) {
  std::string listed = "one of";
  for (const std::string_view word : words) (listed += ' ') += word.empty() ? R"("")" : word;
  const auto& found = from.get_ref<const std::string&>();
  expect_that(std::find(words.begin(), words.end(), found) != words.end(), path, listed);
}

template <class Value>
void decode(const read_json& from, const std::string& path, Value& value) {
  if constexpr (std::is_aggregate_v<Value>) {
    expect_that(from.is_object(), path, "an object");
    for_each_field(value, [&](const char* key, auto& member, word_list words = {}) {
      if (std::is_same_v<decltype(member), earlier_count&> && !from.contains(key)) return;
      const std::string inner = path + '/' + key;
      decode(member_of(from, key, inner), inner, member);
      if (words.size() > 0) expect_word(from[key], inner, words);
    });
  } else if constexpr (std::is_same_v<Value, std::string>) {
    expect_that(from.is_string(), path, "a string");
    from.get_to(value);
  } else if constexpr (std::is_same_v<Value, bool>) {
    expect_that(from.is_boolean(), path, "true or false");
    from.get_to(value);
  } else if constexpr (std::is_same_v<Value, std::uint64_t>) {
    expect_that(from.is_number_unsigned(), path, "a whole number, not negative");
    from.get_to(value);
  } else if constexpr (requires { value.has_value(); }) {
    if (!from.is_null()) decode(from, path, value.emplace());
  } else {
    expect_that(from.is_array(), path, "an array");
    for (const read_json& each : from) {
      const std::string inner = path + '/' + std::to_string(value.size());
      decode(each, inner, value.emplace_back());
    }
  }
}

read_json parse_json(std::string_view text) {
  if (text.size() > max_file_size) throw bad_ledger("it is larger than 64 MiB");
  // The library's parser neither recurses nor needs a limit on nesting.
  try {
    return read_json::parse(text);
  } catch (const read_json::exception& error) {
    constexpr std::size_t longest_quotation = 200;
    const std::string_view what = error.what();
    throw bad_ledger("it is not JSON: " +
                     std::string(what.substr(what.find(']') + 2, longest_quotation)));
  }
}

// Format 1 names no memory model, because there was only rc11, and no assumptions. Neither it nor
// format 2 has the labels that a model must reach.
record decode_earlier_format(read_json& whole, std::uint64_t format) {
  if (const auto models = whole.find("models"); models != whole.end() && models->is_array()) {
    for (read_json& each : *models) {
      if (!each.is_object()) continue;
      each["must_reach"] = read_json::array();
      if (format == 1) each.update({{"memory_model", ""}, {"assumptions", read_json::array()}});
    }
  }
  record read;
  decode(whole, "", read);
  for (model_entry& model : read.models) {
    for (const search_entry& each : model.searches) {
      if (format == 1 && each.engine == "rc11" && each.verdict != "skipped")
        model.memory_model = "rc11";
    }
  }
  return read;
}

}  // namespace

// Each model and each site has a line, so that a diff shows just those that have changed.
std::string write_record(const record& written) {
  const auto one_line = [](const written_json& value) {
    return value.dump(-1, ' ', false, written_json::error_handler_t::replace);
  };
  const written_json whole =
      encode(written, {{"generator", generator}, {"format", format_version}});
  std::string text;
  for (const auto& [key, value] : whole.items()) {
    text += (text.empty() ? "{\n \"" : ",\n \"") + key + "\": ";
    if (!value.is_array() || value.empty()) {
      text += one_line(value);
      continue;
    }
    for (const written_json& each : value) {
      text += (&each == &value.front() ? "[\n  " : ",\n  ") + one_line(each);
    }
    text += "\n ]";
  }
  return text + "\n}\n";
}

record read_record(std::string_view text) {
  read_json whole = parse_json(text);
  const auto maker = whole.find("generator");
  if (maker == whole.end() || *maker != std::string(generator)) {
    throw bad_ledger("it is not a ledger that `fencepost prove` wrote");
  }
  std::uint64_t format = 0;
  decode(member_of(whole, "format", "/format"), "/format", format);
  if (format > format_version) {
    throw future_ledger("it has format " + std::to_string(format) +
                        ", and this program reads format " + std::to_string(format_version) +
                        "; use a newer Fencepost");
  }
  if (format == 1 || format == 2) return decode_earlier_format(whole, format);
  expect_that(format == format_version, "/format", "from 1 to " + std::to_string(format_version));
  record read;
  decode(whole, "", read);
  return read;
}

}  // namespace fencepost::ledger
