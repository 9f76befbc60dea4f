// Decides whether a proposed core is real, by running the model on it.
//
// Its values may be impossible, so nothing that goes wrong in these runs is a failure.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "consistency/memory_model.hpp"
#include "search/cycles/core_run.hpp"
#include "search/cycles/held_back.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

class core_judge {
 public:
  explicit core_judge(std::uint32_t spurious_limit)
      : axioms_(make_axioms(memory_model::rc11_lb, scratch_)), spurious_limit_(spurious_limit) {}

  // Runs it until each read has its source's value. Nothing if it never does, or if the graph is
  // then not consistent.
  std::optional<core> settle(core proposed, runner& model);
  // Other guesses that the last settle() came upon, and that may be real even if its own was not.
  std::vector<core>& alternatives() { return alternatives_; }

  // For the core that settle() has just returned: finds its dependencies, and whether it is
  // grounded even so.
  bool ground(core& settled, runner& model);

 private:
  void note_spurious_failures(const core& guess);
  bool is_consistent();
  std::vector<std::uint64_t> other_values(const core& settled, int read) const;
  bool is_of_later_turn(const core& settled, const probe& asked, int write, runner& model);
  void run_probe(const core& settled, probe& asked, runner& model);
  void probe_read(core& settled, int read, std::vector<std::uint64_t> values,
                  std::vector<cycle_link>& links, runner& model);

  graph scratch_;
  std::unique_ptr<axioms> axioms_;
  core_run run_{scratch_};
  std::uint32_t spurious_limit_;
  std::vector<core> alternatives_;
};

}  // namespace fencepost::detail::exact
