#include "search/schedule.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "runtime/sites.hpp"
#include "support/bytes.hpp"

namespace fencepost::detail::exact {
namespace {

constexpr std::uint64_t rc11_format = 1;
constexpr std::uint64_t general_format = 2;
constexpr std::uint64_t sample_format = 3;

// How many writes that had already run follow the one that this operation read or made. None of
// them lies beyond the slot `latest`.
std::uint32_t distance_of(const event& step, std::uint64_t first_tick, std::uint32_t latest) {
  if (step.kind == event_kind::choice) return static_cast<std::uint32_t>(step.value);
  if (step.kind != event_kind::read && step.kind != event_kind::write) return 0;
  const event& write = step.kind == event_kind::read ? *step.source : step;
  const std::vector<event*>& co = step.loc->co;
  return static_cast<std::uint32_t>(std::count_if(
      co.begin() + write.co_index + 1, co.begin() + std::max(latest, write.co_index) + 1,
      [&](const event* later) { return later->ran >= first_tick && later->ran < step.ran; }));
}

schedule take_schedule(std::string_view bytes) {
  constexpr std::uint32_t any = std::numeric_limits<std::uint32_t>::max();
  schedule plan;
  const std::uint64_t format = take_number(bytes);
  if (format == general_format || format == sample_format) {
    const auto named = from_string<memory_model>(take_string(bytes));
    if (!named) throw malformed_bytes();
    plan.memory_model = *named;
    plan.core = take_string(bytes);
    for (auto left = take_number_up_to(bytes, bytes.size()); left != 0; --left)
      plan.facts.emplace(take_string(bytes));
  } else if (format != rc11_format) {
    throw malformed_bytes();
  }
  plan.failed_thread = take_number_up_to(bytes, max_threads);
  plan.fingerprint = take_number_up_to(bytes, any);
  if (format == sample_format) {
    plan.sample = {take_number(bytes), take_number(bytes),
                   take_number_up_to(bytes, sample_record::most_steps), plan.fingerprint};
    if (!bytes.empty() || !plan.core.empty()) throw malformed_bytes();
  }
  while (!bytes.empty()) {
    schedule::turn& turn = plan.turns.emplace_back();
    turn.thread = take_number_up_to(bytes, max_threads);
    turn.operations = take_number_up_to(bytes, any);
    turn.last.distance = take_number_up_to(bytes, any);
    turn.last.variant = take_number_up_to<std::uint8_t>(bytes, thread_numbers);
    if (turn.operations == 0) throw malformed_bytes();
  }
  return plan;
}

}  // namespace

// Leaves out values and lines, which may change while the execution stays the same.
std::uint32_t fingerprint_with(std::uint32_t hash, const event& step) {
  const auto mix = [&](unsigned byte) { hash = (hash ^ byte) * 16777619 + 1; };
  mix(step.thread);
  mix(static_cast<unsigned>(step.op));
  for (const site* used : {step.success_site, step.failure_site}) {
    if (used == nullptr) continue;
    mix(static_cast<unsigned>(used->order));
    if (!used->use.named) continue;
    for (const char letter : used->key.name) mix(static_cast<unsigned char>(letter));
  }
  return hash;
}

void add_turns(schedule& plan, const graph& searched, std::span<const event* const> in_order) {
  plan.numbers_children = std::any_of(in_order.begin(), in_order.end(), [](const event* step) {
    return step->kind == event_kind::spawn && step->thread != 0;
  });
  std::unordered_map<const location*, std::uint32_t> latest_slots;
  for (const event* step : in_order) {
    std::uint32_t& latest = latest_slots[step->loc];
    if (step->kind == event_kind::write) latest = std::max(latest, step->co_index);
    if (step->kind == event_kind::follow || step->is_write_half() || searched.is_frozen(*step))
      continue;
    plan.fingerprint = fingerprint_with(plan.fingerprint, *step);
    if (plan.turns.empty() || plan.turns.back().thread != step->thread ||
        plan.turns.back().last != departure{}) {
      plan.turns.push_back({step->thread, 0, {}});
    }
    ++plan.turns.back().operations;
    plan.turns.back().last = {distance_of(*step, in_order.front()->ran, latest), step->variant};
    if (plan.numbers_children && step->kind == event_kind::spawn) {
      plan.turns.back().last.distance = static_cast<std::uint32_t>(step->threads.children >> 1);
    }
  }
}

std::string encode(const schedule& plan) {
  std::string bytes;
  if (plan.memory_model == memory_model::rc11 && !plan.numbers_children && plan.facts.empty() &&
      !plan.sample) {
    put_number(bytes, rc11_format);
  } else {
    put_number(bytes, plan.sample ? sample_format : general_format);
    put_string(bytes, to_string(plan.memory_model));
    put_string(bytes, plan.core);
    put_number(bytes, plan.facts.size());
    for (const std::string& fact : plan.facts) put_string(bytes, fact);
  }
  put_number(bytes, plan.failed_thread);
  put_number(bytes, plan.sample ? plan.sample->fingerprint : plan.fingerprint);
  if (plan.sample) {
    put_number(bytes, plan.sample->seed);
    put_number(bytes, plan.sample->expected_steps);
    put_number(bytes, plan.sample->steps);
  }
  for (const schedule::turn& turn : plan.turns) {
    put_number(bytes, turn.thread);
    put_number(bytes, turn.operations);
    put_number(bytes, turn.last.distance);
    put_number(bytes, turn.last.variant);
  }
  return bytes;
}

std::optional<schedule> decode_schedule(std::string_view bytes) {
  try {
    return take_schedule(bytes);
  } catch (const malformed_bytes&) {
    return std::nullopt;
  }
}

}  // namespace fencepost::detail::exact
