// Runs the properties from a fixed seed, so that a failure in CI is a failure at a desk.
//
// FENCEPOST_CASES=N multiplies the number of cases. rapidcheck's own RC_PARAMS, such as "seed=7",
// overrides both.
#include <charconv>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace {

constexpr int cases_per_property = 100;
constexpr int largest_multiplier = 1'000'000;

std::string environment_or(const char* name, const char* fallback) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  return value != nullptr && *value != '\0' ? value : fallback;
}

std::optional<int> parse_multiplier(std::string_view text) {
  int value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end) return std::nullopt;
  if (value < 1 || value > largest_multiplier) return std::nullopt;
  return value;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string text = environment_or("FENCEPOST_CASES", "1");
  const std::optional<int> multiplier = parse_multiplier(text);
  if (!multiplier) {
    std::cerr << "FENCEPOST_CASES is '" << text << "'; use a whole number from 1 to "
              << largest_multiplier << '\n';
    return 2;
  }
  // rapidcheck is configured through the environment alone, and a later key wins.
  const std::string parameters =
      "seed=1 max_success=" + std::to_string(cases_per_property * *multiplier) + " " +
      environment_or("RC_PARAMS", "");
  setenv("RC_PARAMS", parameters.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): as above.

  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
