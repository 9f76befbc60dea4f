// The choices that a settled core's steps were never offered, because the graph that proposed it
// had other steps, values or synchronisation. Once frozen they would never get them.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "search/cycles/core.hpp"

namespace fencepost::detail::exact {

// For a graph's own steps, before one is moved: sets each read's `had_acquired_from`.
void note_synchronisation(core& unmoved);

// Adds the cores that differ from this one in one such choice.
void propose_variations(const core& settled, std::uint32_t spurious_limit,
                        std::vector<core>& proposed);

// A settled core is reached in many ways. They differ only in the marks on its steps, each of which
// calls for some variations, and varying it for every combination of marks would be exponential.
class variation_marks {
 public:
  // Gives the core every mark that it has had. False if this way to it added none.
  bool merge(core& settled, std::uint64_t identity);

 private:
  struct marks {
    bool is_extra = false;
    bool may_fail_anew = false;
    thread_set had_acquired_from = 0;

    bool operator==(const marks&) const = default;
  };

  // By identity_of(). The steps are by thread, and then in program order.
  std::unordered_map<std::uint64_t, std::vector<marks>> known_;
};

}  // namespace fencepost::detail::exact
