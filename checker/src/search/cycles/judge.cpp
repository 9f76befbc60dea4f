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
  alternatives_.clear();
  std::uint64_t last_identity = 0;
  for (int rounds_left = guess->size() + 1; rounds_left > 0; --rounds_left) {
    if (guess->has_addresses && !order_to_run(*guess)) return std::nullopt;
    // The same guess would only go wrong in the same way.
    const std::uint64_t identity = identity_with_values(*guess);
    if (std::exchange(last_identity, identity) == identity) return std::nullopt;
    run_.prepare(*guess);
    model.run_script(run_, errors::ignored);
    const bool faithful = run_.was_faithful();
    if (faithful && is_consistent()) return run_.taken();
    note_spurious_failures(*guess);
    if (faithful) return std::nullopt;
    guess = run_.taken();
    if (!guess || !restrict_to_cycles(*guess)) return std::nullopt;
  }
  return std::nullopt;
}

// The cycle may close only if a CAS that it has made match fails even so.
void core_judge::note_spurious_failures(const core& guess) {
  for (int index = 0; spurious_limit_ != 0 && index < guess.size(); ++index) {
    if (!run_.matched_anew(index)) continue;
    core_step& failed = alternatives_.emplace_back(guess)[index];
    failed.variant = 1;
    failed.take_value(failed.value);
  }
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

// A probe that comes back to its read before it gets to the write has either retried, or skipped
// the write and met that of a later turn of a loop. Only the latter leaves it fewer turns to go. A
// thread that goes on for long shows nothing.
bool core_judge::is_of_later_turn(const core& settled, const probe& asked, int write,
                                  runner& model) {
  constexpr int step_limit = 256;
  const auto turns_left = [&](std::uint64_t value) -> std::optional<int> {
    probe onward{.read = asked.read, .value = value, .awaited = {write}, .steps_after = step_limit};
    if (value == asked.value) onward.spared = asked.spared;
    run_.prepare(settled, &onward);
    model.run_script(run_, errors::ignored);
    if (onward.steps_after == 0 || onward.faulted) return std::nullopt;
    return onward.turns_after;
  };
  const std::optional<int> unprobed = turns_left(settled[asked.read].value);
  return unprobed && turns_left(asked.value).value_or(*unprobed) < *unprobed;
}

// Leaves as unchanged only the writes that the run has not mistaken others for.
void core_judge::run_probe(const core& settled, probe& asked, runner& model) {
  probe again = asked;
  run_.prepare(settled, &asked);
  model.run_script(run_, errors::ignored);
  again.spared = run_.spared_retries();
  if (again.spared) {
    run_.prepare(settled, &again);
    model.run_script(run_, errors::ignored);
    // As far as these the first run kept to the core step by step, so it may have been right.
    for (const int write : asked.unchanged) {
      if (write > again.spared->last) continue;
      again.unchanged.push_back(write);
      std::erase(again.late, write);
    }
    asked = std::move(again);
  }
  for (const int write : asked.late) {
    if (is_of_later_turn(settled, asked, write, model)) std::erase(asked.unchanged, write);
  }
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
    run_probe(settled, asked, model);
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
