// checker/googletest.cmake sends the calls here. runtime/googletest.cpp takes the assertions.
#include "program/models/googletest_model.hpp"

#include <algorithm>
#include <vector>

#include "program/entry_points.hpp"
#include "program/models/test_model.hpp"
#include "runtime/model_run.hpp"

// Declares real_NAME and wrapped_NAME.
#define FENCEPOST_WRAP(name, symbol, ...)                              \
  using name##_function = __VA_ARGS__;                                 \
  [[gnu::weak]] name##_function real_##name __asm__("__real_" symbol); \
  name##_function wrapped_##name __asm__("__wrap_" symbol)

namespace fencepost::program::googletest {

FENCEPOST_WRAP(add_environment, FENCEPOST_GTEST_ADD_ENVIRONMENT, void*(void*, void*));
FENCEPOST_WRAP(current_test, "_ZNK7testing8UnitTest17current_test_infoEv", const void*(void*));
FENCEPOST_WRAP(current_suite, "_ZNK7testing8UnitTest18current_test_suiteEv", const void*(void*));
FENCEPOST_WRAP(construct, "_ZN7testing4TestC2Ev", void(test*));
FENCEPOST_WRAP(destroy, "_ZN7testing4TestD2Ev", void(test*));
FENCEPOST_WRAP(compile_pattern, "_ZN7testing8internal2RE4InitEPKc", void(void*, const char*));
FENCEPOST_WRAP(begin_death_test,
               "_ZN7testing8internal9DeathTest6CreateEPKcNS_7MatcherIRKNSt7__cxx1112basic_"
               "stringIcSt11char_traitsIcESaIcEEEEES3_iPPS1_",
               bool(const char*, void*, const char*, int, void*));

namespace {

using detail::running_model;

constinit const test_suite* running_suite = nullptr;
constinit const test_info* running_test = nullptr;
constinit const void* recorded = nullptr;

std::vector<fixture*>& environments() {
  static auto& added = *new std::vector<fixture*>();
  return added;
}

// GoogleTest's calls of its own functions cannot be redirected, so it may record a failure itself.
void require_no_recorded_failure() {
  if (!has_failure(recorded)) return;
  running_model()->fail(failure_kind::check, "GoogleTest recorded a failure", detail::nowhere);
}

void run_test(const test_suite& suite, const test_info& described) {
  running_suite = nullptr;
  running_test = nullptr;
  for (fixture* each : environments()) each->set_up();
  running_suite = &suite;
  if (suite.set_up != nullptr) suite.set_up();
  running_test = &described;
  test* const made = described.factory->create();
  made->set_up();
  made->body();
  made->tear_down();
  delete made;
  if (suite.tear_down != nullptr) suite.tear_down();
  std::for_each(environments().rbegin(), environments().rend(),
                [](fixture* each) { each->tear_down(); });
  require_no_recorded_failure();
}

}  // namespace

model make_model_of(const test_suite& suite, const test_info& described) {
  environments();  // or a model would be the first to use it
  recorded = stray_results(all_tests());
  return make_test_model(suite.name + '.' + described.name, [&] { run_test(suite, described); },
                         {described.file, described.line});
}

void* wrapped_add_environment(void* tests, void* added) {
  fencepost_note_environment(added);
  return real_add_environment(tests, added);
}

const void* wrapped_current_test(void* tests) {
  return running_model() != nullptr ? running_test : real_current_test(tests);
}

const void* wrapped_current_suite(void* tests) {
  return running_model() != nullptr ? running_suite : real_current_suite(tests);
}

// These two only save and restore GoogleTest's flags, which is slow in prebuilt code. The checker
// puts every global back anyway.
void wrapped_construct(test* made) {
  if (running_model() == nullptr) return real_construct(made);
  made->saved_flags = nullptr;
}

void wrapped_destroy(test* made) {
  if (running_model() == nullptr) real_destroy(made);
}

void wrapped_compile_pattern(void* compiled, const char* pattern) {
  if (running_model() == nullptr) return real_compile_pattern(compiled, pattern);
  running_model()->give_up(
      "the test is a death test, or matches a regular expression of GoogleTest's, and the checker "
      "models neither. Leave it out with --gtest_filter");
}

bool wrapped_begin_death_test(const char* statement, void* matcher, const char* file, int line,
                              void* made) {
  if (running_model() != nullptr) {
    running_model()->give_up(
        "the test is a death test, which needs a second process, and the checker models only one. "
        "Leave it out with --gtest_filter");
  }
  return real_begin_death_test(statement, matcher, file, line, made);
}

}  // namespace fencepost::program::googletest

void fencepost_note_environment(void* added) {
  using namespace fencepost::program::googletest;
  auto* const environment = static_cast<fixture*>(added);
  if (added != nullptr && std::ranges::count(environments(), environment) == 0) {
    environments().push_back(environment);
  }
}
