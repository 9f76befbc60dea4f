// One machine's share of a `check`, and putting the shares together. docs/scaling.md has the rules.
#pragma once

#include <cstddef>
#include <istream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "process/batch.hpp"
#include "report/check_report.hpp"

namespace fencepost::shard {

inline constexpr int most_shards = 4096;

struct identity {
  int index = 1;  // from 1 to count
  int count = 1;
};

std::string to_string(identity shard);  // "3/16"

struct search {
  model searched{};  // a file keeps its name and place, .must_reach and .expect
  result found{};    // as the engine gave it
};

// All that a merge needs, so that any program with this command line can do it.
struct record {
  identity shard{};
  std::string program{};  // a digest of the executable
  double time_limit = 0;
  std::vector<search> searches{};
  std::string source{};  // the file that it came from, for messages
};

// Searches this shard's share of each job. The callback in `options` gets results as shown().
record run(identity shard, std::span<const detail::search_job> jobs,
           const detail::batch_options& options);

// Whether its process died without a word, which is no crash of the kind that .expect means.
bool was_lost(const result& share);

// What a shard may say of a search by itself: a violation, or else that it is incomplete.
result shown(const search& share);
detail::check_report report_of(const record& done);

struct bad_shards : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The JSON of `check`, with the record under "shard".
std::string to_json(const record& done);
// Throws bad_shards, naming `source`, unless the text is what to_json() gave.
record from_json(std::istream& text, const std::string& source);

// Throws bad_shards unless these are all the shards of one run, each once.
detail::check_report merge(std::vector<record> shards);

}  // namespace fencepost::shard
