// As much of GoogleTest's classes and functions as it takes to run a test. The checker is compiled
// without GoogleTest, so that it works with whichever release and build a program links.
#pragma once

#include <string>
#include <vector>

namespace fencepost::program::googletest {

// testing::Test. A testing::Environment has the same first three virtual functions.
struct fixture {
  virtual ~fixture() = default;
  virtual void set_up() = 0;
  virtual void tear_down() = 0;
};

struct test : fixture {
  virtual void body() = 0;

  void* saved_flags;
};

struct test_factory {
  virtual ~test_factory() = default;
  virtual test* create() = 0;
};

struct test_info {
  std::string suite_name;
  std::string name;
  const std::string* type_parameter;
  const std::string* value_parameter;
  std::string file;
  int line;
  const void* fixture_class;
  bool should_run;
  bool is_disabled;
  bool matches_filter;
  bool is_in_another_shard;
  test_factory* factory;
};

struct test_suite {
  const void* virtual_functions;
  std::string name;
  const std::string* type_parameter;
  std::vector<const test_info*> tests;
  std::vector<int> order;
  void (*set_up)();
  void (*tear_down)();
};

[[gnu::weak]] void* all_tests() __asm__("_ZN7testing8UnitTest11GetInstanceEv");
[[gnu::weak]] int suite_count(const void* tests) __asm__(
    "_ZNK7testing8UnitTest22total_test_suite_countEv");
[[gnu::weak]] const test_suite* suite_at(const void* tests, int index) __asm__(
    "_ZNK7testing8UnitTest12GetTestSuiteEi");
[[gnu::weak]] int test_count(const test_suite* suite) __asm__(
    "_ZNK7testing9TestSuite16total_test_countEv");
[[gnu::weak]] int count_to_run(const void* tests) __asm__(
    "_ZNK7testing8UnitTest17test_to_run_countEv");
// What was recorded outside any test, as GoogleTest takes a model to be.
[[gnu::weak]] const void* stray_results(const void* tests) __asm__(
    "_ZNK7testing8UnitTest18ad_hoc_test_resultEv");
[[gnu::weak]] bool has_failure(const void* results) __asm__("_ZNK7testing10TestResult6FailedEv");
[[gnu::weak]] void parse_flags(int* argc, char** argv) __asm__(
    "_ZN7testing8internal24ParseGoogleTestFlagsOnlyEPiPPc");

// These are missing if GoogleTest was built with Abseil's flags.
[[gnu::weak]] extern bool list_flag __asm__("_ZN7testing22FLAGS_gtest_list_testsE");
[[gnu::weak]] extern std::string output_flag __asm__("_ZN7testing18FLAGS_gtest_outputB5cxx11E");

}  // namespace fencepost::program::googletest
