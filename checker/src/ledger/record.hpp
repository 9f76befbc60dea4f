// What a ledger says, and its JSON file. docs/ledger.md gives the format. record.cpp needs nothing
// else of the checker, so it can be linked alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace fencepost::ledger {

inline constexpr std::uint64_t format_version = 3;
inline constexpr std::size_t max_file_size = std::size_t{64} << 20;
inline constexpr std::string_view record_file = "ledger.json";
inline constexpr std::string_view index_file = "README.md";
// The page for the sites that Fencepost's own ledger proves.
inline constexpr std::string_view library_suite = "fencepost";
inline constexpr std::string_view generator = "fencepost prove";

// Orders, verdicts, statuses and the like are held as reports spell them; an empty one is none.

// A count that only formats 1 and 2 have. Almost any edit changed those.
struct earlier_count : std::optional<std::uint64_t> {
  using optional::optional;
  bool operator==(const earlier_count& other) const {
    return value_or(0) == other.value_or(0) && has_value() == other.has_value();
  }
};

struct race_entry {
  std::string read{};
  std::string write{};

  bool operator==(const race_entry&) const = default;
};

struct search_entry {
  std::string engine{};
  std::string verdict{};
  earlier_count executions{};

  bool operator==(const search_entry&) const = default;
};

struct model_entry {
  std::string name{};
  std::string suite{};
  std::string claim{};
  std::string expect{};
  std::string memory_model{};  // none if the rc11 engine skips the model
  std::uint64_t threads = 0;   // 0 unless rc11 exhausted the model
  earlier_count operations{};
  std::uint64_t spurious = 0;
  std::optional<std::uint64_t> relacy_preemptions{};
  std::vector<search_entry> searches{};
  std::vector<race_entry> load_buffering_races{};
  std::vector<std::string> assumptions{};
  std::vector<std::string> must_reach{};

  bool operator==(const model_entry&) const = default;
};

struct use_entry {
  std::string model{};
  earlier_count executions{};

  bool operator==(const use_entry&) const = default;
};

struct weakening_entry {
  std::string order{};
  std::string outcome{};
  std::string model{};
  std::string kind{};  // of the failure
  std::string summary{};
  std::vector<race_entry> load_buffering_races{};

  bool operator==(const weakening_entry&) const = default;
};

struct site_entry {
  std::string name{};
  std::string suite{};  // whose page it is on
  std::string link{};   // "stack.md#site-stack.pop_all"
  std::string access{};
  std::string order{};
  std::string status{};
  std::string weakest{};
  std::string reason{};
  bool in_parallel = false;
  std::vector<use_entry> models{};
  std::vector<std::string> releases_to{};
  std::vector<std::string> acquires_from{};
  std::vector<weakening_entry> weakenings{};

  bool operator==(const site_entry&) const = default;
};

struct record {
  std::string memory = "cells";
  std::string compiler{};  // only if memory is "all", since traces then depend on it
  std::vector<std::string> pages{};
  std::vector<model_entry> models{};
  std::vector<site_entry> sites{};

  bool operator==(const record&) const = default;
};

struct bad_ledger : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Written by a later version of the program.
struct future_ledger : bad_ledger {
  using bad_ledger::bad_ledger;
};

// Bytes that are not UTF-8 become U+FFFD.
std::string write_record(const record& written);

// Throws bad_ledger, which says what is wrong and where. Keys that it does not know are ignored.
// It reads every earlier format too.
record read_record(std::string_view text);

}  // namespace fencepost::ledger
