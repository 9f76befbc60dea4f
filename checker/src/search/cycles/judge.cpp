#include "search/cycles/judge.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <utility>

#include "consistency/coherence.hpp"
#include "search/cycles/shape.hpp"

namespace fencepost::detail::exact {
namespace {

// For a read that may be of a pointer: one that can be followed, to zeros.
std::uint64_t stand_in_pointer() {
  alignas(64) static std::array<std::byte, std::size_t{16} << 10> object;
  object.fill({});
  return reinterpret_cast<std::uintptr_t>(&object[object.size() / 4]);
}

}  // namespace

std::optional<core> core_judge::settle(core proposed, runner& model) {
  std::optional<core> guess = std::move(proposed);
  std::uint64_t last_identity = 0;
  for (int rounds_left = guess->size() + 1; rounds_left > 0; --rounds_left) {
    if (guess->has_addresses && !order_to_run(*guess)) return std::nullopt;
    // The same guess would only go wrong in the same way.
    const std::uint64_t identity = identity_with_values(*guess);
    if (std::exchange(last_identity, identity) == identity) return std::nullopt;
    run_.prepare(*guess);
    model.run_script(run_, errors::ignored);
    const bool faithful = run_.was_faithful();
    guess = run_.taken();
    if (faithful) return is_consistent() ? guess : std::nullopt;
    if (!guess || !restrict_to_cycles(*guess)) return std::nullopt;
  }
  return std::nullopt;
}

bool core_judge::is_consistent() {
  for (const event& step : scratch_) {
    const bool overspends = step.spurious && step.spurious_spent >= spurious_limit_;
    if (overspends || !keeps_coherence(step)) return false;
  }
  return axioms_->allows_whole_graph();
}

std::vector<std::uint64_t> core_judge::other_values(const core& settled, int read) const {
  const core_step& step = settled[read];
  std::vector<std::uint64_t> values{0, step.value ^ 1};
  for (const event* write : run_.event_of(read).loc->co) values.push_back(write->value);
  if (step.access.compares()) values.push_back(step.access.expected);
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  std::erase(values, step.value);
  return values;
}

// A write depends on the read if some probe changes it, or never gets to it.
void core_judge::probe_read(core& settled, int read, std::vector<std::uint64_t> values,
                            std::vector<cycle_link>& links, runner& model) {
  bool has_stand_in = false;
  for (std::size_t next = 0; next < values.size(); ++next) {
    probe asked{read, values[next], {}};
    for (const cycle_link& link : links) {
      if (link.read == read && !link.held_back) asked.awaited.push_back(link.write);
    }
    if (asked.awaited.empty()) return;
    run_.prepare(settled, &asked);
    model.run_script(run_, errors::ignored);
    if (asked.faulted && settled[read].access.type.size == sizeof(void*) &&
        !std::exchange(has_stand_in, true)) {
      values.push_back(stand_in_pointer());
    }
    for (cycle_link& link : links) {
      const bool unchanged =
          std::count(asked.unchanged.begin(), asked.unchanged.end(), link.write) != 0;
      if (link.read != read || link.held_back || unchanged) continue;
      link.held_back = true;
      settled.dependencies.push_back({read, link.write});
    }
  }
}

bool core_judge::ground(core& settled, runner& model) {
  std::vector<cycle_link> links = links_of(settled, outcomes::settled);
  // The first probe takes away the graph from which the values come.
  std::map<int, std::vector<std::uint64_t>> values;
  for (const cycle_link& link : links) {
    if (!link.held_back && !values.contains(link.read)) {
      values[link.read] = other_values(settled, link.read);
    }
  }
  for (const auto& [read, others] : values) {
    if (!is_grounded(settled, links)) return false;
    probe_read(settled, read, others, links, model);
  }
  return is_grounded(settled, links);
}

}  // namespace fencepost::detail::exact
