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

// A removable site or a counterexample is a violation whatever else was left undecided.
detail::standing standing_of(const advice& suggested, const report& audited);

// Whether a failure with every order seq_cst shows that no repair exists. A search that left no
// trace did not list its sites either, so they may not have been strengthened.
bool rules_out_repair(const result& found);

struct repair_report {
  std::vector<surveyed_model> as_written{};
  // The results with every order seq_cst, of the models that do not hold even then.
  std::vector<surveyed_model> beyond_repair{};
  // Makes the other models hold; no order in it can be lowered. Empty if they hold already.
  advice mended{};
  std::vector<surveyed_model> as_mended{};

  // Inconclusive if any search did not finish, unless a model is known to be beyond repair.
  detail::standing overall() const;
};

// The models must be for rc11, have no .expect, and outlive the result.
repair_report repair(const std::vector<model>& models, const search_settings& settings);

}  // namespace fencepost::audit
