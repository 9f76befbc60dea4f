// Runs the manual's samples that use the checker: its programs, its models and its own TESTs.
#include <set>
#include <string>

#include <fencepost/gtest.hpp>

#include "checked.hpp"
#include "programs.hpp"

namespace manual {

struct failing_model {
  explicit failing_model(const char* name) { names.insert(name); }

  static inline std::set<std::string> names;
};

}  // namespace manual

#include "checked.cpp"

TEST(manual, programs_exit_as_marked) { EXPECT_TRUE(manual::programs_exit_as_marked()); }

TEST(manual, models_hold_or_fail_as_marked) {
  ASSERT_FALSE(fencepost::registered_models().empty());
  for (const fencepost::model& each : fencepost::registered_models()) {
    SCOPED_TRACE(each.name);
    const fencepost::result found = fencepost::explore(each.body, each.options);
    if (manual::failing_model::names.contains(each.name)) {
      EXPECT_EQ(found.verdict, fencepost::verdict::failed);
    } else {
      EXPECT_TRUE(fencepost::holds(found));
    }
  }
}
