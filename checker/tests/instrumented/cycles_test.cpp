// What the verdicts of the load-buffering fixtures do not show.
#include <map>

#include "support.hpp"

namespace instrumented_test {
namespace {

// A cycle of dependencies may repeat an outcome, and then shows only in the count.
TEST(instrumented, adds_no_execution_out_of_thin_air) {
  const std::map<std::string, int> expected{{"thin_air.witness", 20},
                                            {"thin_air.witness_and_control", 5},
                                            {"thin_air.data_and_data", 5},
                                            {"thin_air.control_and_control", 2},
                                            {"thin_air.through_a_table", 3}};
  std::map<std::string, int> found;
  for (const json& entry : checked("thin_air.*")) found[entry.at("name")] = entry.at("executions");
  EXPECT_EQ(found, expected);
}

TEST(instrumented, replays_a_failure_with_a_cycle) {
  for (const char* name :
       {"cycles.check_before_the_store", "cycles.assert_before_the_store",
        "cycles.early_pointer_used_after_the_store", "rust130655.relaxed_decrement"}) {
    const json failure = checked(name).at(0).at("failure");
    ASSERT_FALSE(failure.is_null()) << name;
    EXPECT_THAT(run({"replay", failure.at("replay")}).out,
                HasSubstr(failure.at("message").get<std::string>().substr(0, 20)))
        << name;
  }
}

}  // namespace
}  // namespace instrumented_test
