// The options that make `check` search less than everything: --shard, --sample and --seed.
#pragma once

#include <cstdint>
#include <optional>

#include "cli/command.hpp"
#include "shard/shard.hpp"

namespace fencepost::cli {

struct search_extent {
  parameter shard_parameter();
  parameter sample_parameter();
  parameter seed_parameter();

  // Those of `wanted` that can search so. Throws usage_error if the options do not go together.
  engine_set engines(engine_set wanted) const;
  bool is_whole() const { return !shard && samples == 0; }

  std::optional<shard::identity> shard{};
  std::uint64_t samples = 0;
  std::optional<std::uint64_t> seed{};
};

}  // namespace fencepost::cli
