#include "cli/extent.hpp"

#include <fmt/format.h>

#include "cli/values.hpp"

namespace fencepost::cli {

parameter search_extent::shard_parameter() {
  return {"--shard", "I/N", "Do only the Ith of N shares of the work, for `merge`",
          [this](const std::string& value) {
            const std::size_t slash = value.find('/');
            auto& [index, count] = shard.emplace();
            if (slash == std::string::npos || !parse_whole(value.substr(0, slash), index) ||
                !parse_whole(value.substr(slash + 1), count) || index < 1 || index > count ||
                count > shard::most_shards) {
              refuse("--shard",
                     fmt::format("I/N, with I from 1 to N and N up to {}", shard::most_shards),
                     value);
            }
          }};
}

parameter search_extent::sample_parameter() {
  return {"--sample", "N", "Try N random executions of each model under rc11, instead of all",
          [this](const std::string& value) {
            if (!parse_whole(value, samples) || samples == 0) {
              refuse("--sample", "a whole number above 0", value);
            }
          }};
}

parameter search_extent::seed_parameter() {
  return {"--seed", "K", "Chooses the executions of --sample (default: 0)",
          [this](const std::string& value) {
            if (!parse_whole(value, seed.emplace())) {
              refuse("--seed", "a whole number below 2^64", value);
            }
          }};
}

engine_set search_extent::engines(engine_set wanted) const {
  if (samples == 0) {
    if (seed) throw usage_error("--seed needs --sample");
    return wanted;
  }
  if (shard) throw usage_error("--sample cannot be sharded; give each machine its own --seed");
  if (!wanted.rc11) throw usage_error("--sample needs the rc11 engine");
  return engine::rc11;
}

}  // namespace fencepost::cli
