// What the comparisons on generated programs share. They run from a fixed seed.
//
// FENCEPOST_CASES=N multiplies the number of programs. rapidcheck's own RC_PARAMS, such as
// "seed=7", overrides both the seed and the number.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <map>
#include <set>
#include <string>

#include <gtest/gtest.h>

#include <fencepost/result.hpp>

namespace fencepost::oracle {

inline constexpr int programs_per_property = 2000;

// NOLINTBEGIN(concurrency-mt-unsafe): the tests have one thread.
inline std::string environment_or(const char* name, const char* fallback) {
  const char* text = std::getenv(name);
  return text != nullptr && *text != '\0' ? text : fallback;
}

class generated_programs : public testing::Test {
 protected:
  // rapidcheck is configured through the environment alone, and a later key wins.
  static void SetUpTestSuite() {
    const std::string text = environment_or("FENCEPOST_CASES", "1");
    const bool valid =
        text.size() <= 6 && text.find_first_not_of("0123456789") == std::string::npos;
    ASSERT_TRUE(valid && std::stoi(text) > 0)
        << "FENCEPOST_CASES is '" << text << "'; use a whole number from 1 to 999999";
    const std::string parameters =
        "seed=1 max_success=" + std::to_string(programs_per_property * std::stoi(text)) + " " +
        environment_or("RC_PARAMS", "");
    setenv("RC_PARAMS", parameters.c_str(), 1);
  }
};
// NOLINTEND(concurrency-mt-unsafe)

inline std::string describe(const result& explored) {
  return std::string(to_string(explored.verdict)) + ": " +
         (explored.failure ? explored.failure->message : explored.message);
}

inline std::set<std::string> outcome_names(const std::map<std::string, std::uint64_t>& outcomes) {
  std::set<std::string> names;
  for (const auto& [name, executions] : outcomes) names.insert(name);
  return names;
}

}  // namespace fencepost::oracle
