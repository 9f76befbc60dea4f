// Runs the instrumented fixtures as a user would.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "../cli/program.hpp"

namespace instrumented_test {

using cli_test::arguments;
using cli_test::finished;
using cli_test::run;
using nlohmann::json;
using testing::HasSubstr;

// The entries of `check --json`.
inline json checked(const std::string& filter, const char* program = CLI_FIXTURE) {
  const finished result = run({"check", filter, "--engine", "rc11", "--json"}, program);
  return json::parse(result.out).at("models");
}

}  // namespace instrumented_test
