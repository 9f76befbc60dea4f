// Sets of changes to orders, each checked as a whole: weaker ones for models that hold, and
// stronger ones for models that fail.
#pragma once

#include <string>
#include <vector>

#include "audit/audit.hpp"

namespace fencepost::audit {

struct change {
  site changed{};
  std::memory_order order = std::memory_order_relaxed;
};

struct advice {
  std::vector<change> changes{};  // by file and line
  // False if some search did not finish, so that a weaker set may hold too.
  bool minimal = true;
};

// Weakenings under which every model holds and gains no load-buffering race, and to which no other
// can be added.
advice suggest(const report& audited, const search_settings& settings);

struct repair_report {
  std::vector<surveyed_model> as_written{};
  // The results with every order seq_cst, of the models that do not hold even then.
  std::vector<surveyed_model> beyond_repair{};
  // Makes the other models hold; no order in it can be lowered. Empty if they hold already.
  advice mended{};
  std::vector<surveyed_model> as_mended{};

  detail::standing overall() const;
};

// The models must be for rc11, have no .expect, and outlive the result.
repair_report repair(const std::vector<model>& models, const search_settings& settings);

}  // namespace fencepost::audit
