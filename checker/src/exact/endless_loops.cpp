#include "exact/endless_loops.hpp"

#include <algorithm>

#include "runtime/facts.hpp"

namespace fencepost::detail::exact {
namespace {

constexpr std::uint32_t longest_period = 120;
constexpr int few_repeats = 2;
constexpr std::uint32_t very_many_turns = 20'000;

bool reads_alike(const event& one, const event& other) {
  return one.is_atomic_read() && one.success_site == other.success_site && one.loc == other.loc &&
         one.value == other.value;
}

// Of the turns that end with this read, or zero unless many have read the same.
std::uint32_t period_of(const event& read, bool needs_old_values) {
  constexpr std::uint32_t fewest_turns = 6;
  std::uint32_t period = 0;
  const event* step = &read;
  for (std::uint32_t turns = 0; turns < fewest_turns; ++turns) {
    const event* const end = step;
    do {
      if (step->first || step->index == 0 || end->index - step->index >= longest_period) return 0;
      step = step->prev;
    } while (!reads_alike(*step, read));
    if (needs_old_values && (!step->non_maximal || step->rmw)) return 0;
    if (turns != 0 && period != end->index - step->index) return 0;
    period = end->index - step->index;
  }
  return period;
}

// A thread is stopped before this one, where its turn has not yet done anything.
const event& first_read_of_loop(const event& read, std::uint32_t period) {
  const event* first = &read;
  const event* earlier = &read;
  for (std::uint32_t i = 0; i < period; ++i) earlier = earlier->prev;
  for (const event* later = &read;
       earlier->success_site == later->success_site && earlier->op == later->op;
       later = later->prev, earlier = earlier->prev) {
    if (reads_alike(*earlier, *later) && earlier->access.by == nullptr) first = earlier;
    if (earlier->first) break;
  }
  return *first;
}

}  // namespace

// The fact has a byte for the period, and then the site's name.
endless_loops::endless_loops(search_context& context) : max_steps_(context.model.max_steps) {
  for (const std::string& fact : context.search.facts) {
    if (fact.size() > 2 && is_of_kind(fact, fact_kind::endless_loop) &&
        !context.search.facts.contains(fact_of(fact_kind::finite_loop) + fact.substr(2)))
      periods_[fact.substr(2)] = std::uint8_t(fact[1]);
  }
}

void endless_loops::look_behind(const event& last, bool needs_old_values, search_context& context) {
  const event* step = &last;
  for (; !step->first && step->index != 0 && last.index - step->index < longest_period;
       step = step->prev) {
    if (!step->is_atomic_read() || step->access.by != nullptr) continue;
    if (const std::uint32_t period = period_of(*step, needs_old_values); period != 0) {
      const std::string& name = first_read_of_loop(*step, period).success_site->own_name;
      return context.learn(fact_of(fact_kind::endless_loop) + static_cast<char>(period) + name);
    }
  }
}

void endless_loops::look_for_ends(std::uint64_t run, search_context& context) const {
  for (const progress& each : threads_) {
    if (each.run != run || each.long_turns_left == 0) continue;
    const std::string& name = each.at->own_name;
    if (std::size_t{very_many_turns - each.long_turns_left} * periods_.at(name) < max_steps_ / 2) {
      context.learn(fact_of(fact_kind::finite_loop) + name);
    }
  }
}

endless_loops::turn endless_loops::next_turn(const event& last, int thread, const site& at,
                                             std::uint64_t run) {
  progress& own = threads_[thread];
  const std::uint32_t steps = last.thread == thread ? last.index : 0;
  const std::uint32_t period = periods_.at(at.own_name);
  // Another read of the same line may come in the same turn.
  if (own.run == run && own.at != &at && steps - own.turn_began < period) return turn::take;
  if (own.run != run || own.at != &at || steps - own.turn_began > period) own = {run, &at};
  own.turn_began = steps;
  if (own.long_turns_left != 0 && last.steps < max_steps_ / 2) {
    --own.long_turns_left;
    return turn::repeat_last;
  }
  if (std::exchange(own.long_turns_left, 0) != 0 || own.repeats < few_repeats) return turn::take;
  if (!own.has_been_long) return turn::choose_length;
  return own.repeats == few_repeats ? turn::take : turn::stop;
}

void endless_loops::took(const event& read) {
  progress& own = threads_[read.thread];
  if (own.at != read.success_site) return;
  own.last_read = read.index;
  own.is_idle = !read.rmw || read.successor->value == read.value;
  if (std::ranges::count(own.values, read.value) != 0) ++own.repeats;
  own.values.push_back(read.value);
}

void endless_loops::make_long(int thread) {
  progress& own = threads_[thread];
  own.has_been_long = true;
  own.long_turns_left = very_many_turns;
  ++own.turn_began;  // for the choice
}

}  // namespace fencepost::detail::exact
