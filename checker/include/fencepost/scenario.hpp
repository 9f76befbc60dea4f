// Generated scenarios: rapidcheck draws a setup, a few threads of calls and a teardown, and the
// rc11 engine runs every execution of each. Link rapidcheck yourself.
//
//   const fencepost::scenario_result found = fencepost::check_scenarios(counter_calls());
//   EXPECT_TRUE(found.ok) << to_text(found);
//
// <fencepost/scenario/specification.hpp> says how to describe a type, and is all that a file needs
// to do so. Scenarios run in the caller's own process, so a crash in one is the caller's.
#pragma once

#include <cstdint>
#include <memory>

#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>
#include <rapidcheck/detail/Configuration.h>
#include <rapidcheck/seq/Create.h>
#include <rapidcheck/shrinkable/Create.h>
#include <rapidcheck/shrinkable/Operations.h>

#include <fencepost/scenario/search.hpp>

namespace fencepost {

// A generator for properties of your own. The shape bounds a scenario, whatever rapidcheck's size.
inline rc::Gen<scenario> scenarios_of(const any_specification& spec,
                                      const scenario_shape& shape = {}) {
  detail::require_drawable(spec, shape);
  const auto kept = std::make_shared<const any_specification>(spec);
  return [kept, shape](rc::Random random, int /*size*/) {
    return rc::shrinkable::shrinkRecur(
        detail::draw_scenario(*kept, shape, [&] { return random.next(); }),
        [kept](const scenario& calls) {
          return rc::seq::fromContainer(detail::simpler_scenarios(*kept, calls));
        });
  };
}

// Stops at the first scenario that does not hold. Throws std::invalid_argument if the specification
// or the options make no sense.
inline scenario_result check_scenarios(const any_specification& spec,
                                       const scenario_options& options = {}) {
  const auto defaults = [] { return rc::detail::configuration().testParams; };
  const int cases = options.cases ? *options.cases : defaults().maxSuccess;
  const std::uint64_t seed = options.seed ? *options.seed : defaults().seed;
  detail::require_usable(options, cases);
  const rc::Gen<scenario> generator = scenarios_of(spec, options.shape);
  detail::scenario_trial trial(spec, options, seed);
  rc::Random random(seed);
  for (int count = 0; count < cases; ++count) {
    const rc::Shrinkable<scenario> drawn = generator(random.split());
    if (trial.passes(drawn.value())) continue;
    if (trial.failed()) {
      rc::shrinkable::findLocalMin(
          drawn, [&](const scenario& simpler) { return trial.also_fails(simpler); });
    }
    break;
  }
  return trial.conclude();
}

}  // namespace fencepost
