#include "cli/command.hpp"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/values.hpp"
#include "support/invocation.hpp"

namespace fencepost::cli {
namespace {

constexpr int most_jobs = 1024;
// Such a test was not written to be searched, and may never be exhausted.
constexpr double seconds_for_existing_test = 60;

}  // namespace

exit_status status_of(detail::standing standing) {
  if (standing == detail::standing::holds) return exit_status::holds;
  return standing == detail::standing::violated ? exit_status::violation
                                                : exit_status::inconclusive;
}

parameter flag(std::string name, std::string help, bool& target) {
  return {std::move(name), "", std::move(help), [&target](const std::string&) { target = true; }};
}

parameter text(std::string name, std::string value_name, std::string help, std::string& target) {
  return {std::move(name), std::move(value_name), std::move(help),
          [&target](const std::string& value) { target = value; }};
}

parameter texts(std::string name, std::string help, std::vector<std::string>& target) {
  return {.name = std::move(name),
          .value_name = "",
          .help = std::move(help),
          .accept = [&target](const std::string& value) { target.push_back(value); },
          .repeated = true};
}

parameter choice(std::string name, std::vector<std::string> words, std::string help,
                 std::string& target) {
  std::string listed = fmt::format("{}", fmt::join(words, "|"));
  auto accept = [name, listed, words = std::move(words), &target](const std::string& value) {
    if (std::find(words.begin(), words.end(), value) == words.end()) refuse(name, listed, value);
    target = value;
  };
  return {std::move(name), std::move(listed), std::move(help), std::move(accept)};
}

parameter number(std::string name, std::string value_name, std::string help, int least, int most,
                 int& target) {
  auto accept = [name, least, most, &target](const std::string& value) {
    if (!parse_whole(value, target) || target < least || target > most) {
      refuse(name, fmt::format("a whole number from {} to {}", least, most), value);
    }
  };
  return {std::move(name), std::move(value_name), std::move(help), std::move(accept)};
}

parameter required(parameter optional) {
  optional.required = true;
  return optional;
}

parameter filters_parameter(std::vector<std::string>& target) {
  return texts("FILTER", "Globs on the models' names; with none, every model", target);
}

parameter reductions_parameter(bool& target) {
  return {"--no-reductions", "", "Also search the executions that can show nothing new",
          [&target](const std::string&) { target = false; }};
}

parameter time_limit_parameter(double& target) {
  if (!detail::this_invocation().own_words.empty()) target = seconds_for_existing_test;
  return {"--time-limit", "S", "Seconds for each search, after which it is incomplete",
          [&target](const std::string& value) {
            if (!parse_whole(value, target) || !std::isfinite(target) || target <= 0) {
              refuse("--time-limit", "a number of seconds above 0", value);
            }
          }};
}

parameter jobs_parameter(int& target) {
  target = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, most_jobs);
  return number("--jobs", "N", "Processes that search at once (default: one for each processor)", 1,
                most_jobs, target);
}

parameter memory_model_parameter(std::optional<memory_model>& target, std::string_view by_default) {
  constexpr const char* words = "rc11-lb|rc11";
  return {"--memory-model", words,
          fmt::format("Only rc11-lb lets a store overtake a load (default: {})", by_default),
          [&target](const std::string& value) {
            target = from_string<memory_model>(value);
            if (!target) refuse("--memory-model", words, value);
          }};
}

std::string memory_model_option(std::optional<memory_model> given) {
  return given ? fmt::format(" --memory-model {}", to_string(*given)) : "";
}

}  // namespace fencepost::cli
