#include "property.hpp"

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <limits>
#include <utility>

#include <gtest/gtest.h>

#include <fencepost/scenario.hpp>

namespace {

class scenario_test : public testing::Test {
 public:
  scenario_test(fencepost::any_specification spec, int effort, fencepost::scenario_options options)
      : spec_(std::move(spec)), effort_(effort), options_(std::move(options)) {}

  void TestBody() override {
    const std::int64_t cases = rc::detail::configuration().testParams.maxSuccess * effort_;
    options_.cases = std::min<std::int64_t>(cases, std::numeric_limits<int>::max());
    // A long run meets larger scenarios, and no verdict should depend on the machine's speed.
    options_.time_limit = 0;
    const fencepost::scenario_result found = check_scenarios(spec_, options_);
    ASSERT_TRUE(found.ok) << to_text(found);
    std::cout << spec_.expression << ' ' << to_text(found);
  }

 private:
  fencepost::any_specification spec_;
  std::int64_t effort_;
  fencepost::scenario_options options_;
};

}  // namespace

scenario_property::scenario_property(const char* name, fencepost::any_specification (*describe)(),
                                     int effort, const fencepost::scenario_options& options) {
  testing::RegisterTest("scenarios", name, nullptr, nullptr, __FILE__, __LINE__,
                        [=] { return new scenario_test(describe(), effort, options); });
}
