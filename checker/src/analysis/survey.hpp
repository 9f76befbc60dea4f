// What the audit and the ledger want to know of each complete execution.
#pragma once

#include <cstdint>
#include <set>
#include <tuple>

#include <fencepost/result.hpp>

#include "analysis/load_buffering.hpp"
#include "graph/graph.hpp"
#include "runtime/sites.hpp"

namespace fencepost::detail::exact {

class survey {
 public:
  // `number` counts executions from 1. `of_core` may be null.
  void add_execution(const graph& complete, std::uint64_t number, core_counts* of_core);
  static void add_blocked(const graph& blocked);
  void write_to(result& found, const site_table& sites) const;

 private:
  void add_acquisition(const graph& complete, const event& read, const event& acquirer);
  void add_acquire_fence(const graph& complete, const event& fence);

  site_pairs synchronisations_;
  // Writes deep in a release sequence, each with all that decides what an acquirer finds from there
  // on: its site, its thread and its common prefix. A long sequence is then walked only once.
  std::set<std::tuple<const event*, const site*, int, const vector_clock*>> walked_;
  std::uint64_t operations_ = 0;
};

}  // namespace fencepost::detail::exact
