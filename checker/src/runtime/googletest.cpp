// Makes a failed GoogleTest assertion in a model a failed check.
//
// Every assertion and every mock reports through AssertHelper::operator=. The linker sends calls of
// it here, as checker/googletest.cmake asks. Inside a model they go no further: GoogleTest would
// keep its record on the model's heap, and would count a failure on values that no execution has.
// Its symbols are weak here, so the checker does not need it.
#include <cstdint>
#include <string>

#include "platform/c_library.hpp"
#include "runtime/model_run.hpp"

#define FENCEPOST_GTEST_REPORT "_ZNK7testing8internal12AssertHelperaSERKNS_7MessageE"
#define FENCEPOST_GTEST_PUSH_TRACE \
  "_ZN7testing11ScopedTrace9PushTraceEPKciNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
#define FENCEPOST_GTEST_POP_TRACE "_ZN7testing11ScopedTraceD1Ev"
#define FENCEPOST_GMOCK_REGISTER \
  "_ZN7testing8internal25UntypedFunctionMockerBase13RegisterOwnerEPKv"

namespace fencepost::detail::googletest {

// testing::internal::AssertHelper, which points to its data.
struct assertion {
  enum class outcome { success, nonfatal_failure, fatal_failure, skip };
  struct data {
    outcome kind;
    const char* file;
    int line;
    std::string message;
  };

  const data* reported;
};

using report_function = void(const assertion*, const void* streamed);

[[gnu::weak]] std::string text_of(const void* streamed) __asm__(
    "_ZNK7testing7Message9GetStringB5cxx11Ev");
[[gnu::weak]] report_function real_report __asm__("__real_" FENCEPOST_GTEST_REPORT);
[[gnu::weak]] void real_push_trace(void* trace, const char* file, int line,
                                   void* message) __asm__("__real_" FENCEPOST_GTEST_PUSH_TRACE);
[[gnu::weak]] void real_pop_trace(void* trace) __asm__("__real_" FENCEPOST_GTEST_POP_TRACE);
[[gnu::weak]] void real_register(void* method,
                                 const void* mock) __asm__("__real_" FENCEPOST_GMOCK_REGISTER);

report_function wrapped_report __asm__("__wrap_" FENCEPOST_GTEST_REPORT);
[[gnu::weak]] report_function interposed_report __asm__(FENCEPOST_GTEST_REPORT);
void wrapped_push_trace(void* trace, const char* file, int line,
                        void* message) __asm__("__wrap_" FENCEPOST_GTEST_PUSH_TRACE);
void wrapped_pop_trace(void* trace) __asm__("__wrap_" FENCEPOST_GTEST_POP_TRACE);
void wrapped_register(void* method, const void* mock) __asm__("__wrap_" FENCEPOST_GMOCK_REGISTER);

namespace {

void report_in_model(model_run& run, const assertion::data& reported, const void* streamed) {
  if (reported.kind == assertion::outcome::success) return;
  const ordinary_heap scope;
  // Not on the stack, since the calls below need not return.
  static constinit thread_local std::string* summary = nullptr;
  if (summary == nullptr) summary = new std::string();
  *summary = reported.message;
  if (const std::string added = text_of(streamed); !added.empty()) {
    if (!summary->empty()) *summary += '\n';
    *summary += added;
  }
  if (reported.kind == assertion::outcome::skip) {
    run.give_up(summary->insert(
        0, "the model called GTEST_SKIP" + std::string(summary->empty() ? "" : ": ")));
  }
  const bool placed = reported.file != nullptr && reported.line > 0;
  run.fail_and_go_on(failure_kind::check, *summary,
                     placed ? place{reported.file, static_cast<std::uintptr_t>(reported.line)}
                            : place{nullptr, code_address()});
}

}  // namespace

void wrapped_report(const assertion* helper, const void* streamed) {
  if (model_run* run = running_model()) return report_in_model(*run, *helper->reported, streamed);
  real_report(helper, streamed);
}

// The linker cannot redirect the calls in a shared library, such as a shared libgmock. This
// definition receives them instead, unless a static libgtest replaces it.
void interposed_report(const assertion* helper, const void* streamed) {
  if (model_run* run = running_model()) return report_in_model(*run, *helper->reported, streamed);
  platform::next_definition<report_function>(FENCEPOST_GTEST_REPORT)(helper, streamed);
}

// SCOPED_TRACE keeps a stack for each real thread, which a model's threads would share, and which
// would outlive the model's heap.
void wrapped_push_trace(void* trace, const char* file, int line, void* message) {
  if (running_model() == nullptr) real_push_trace(trace, file, line, message);
}

void wrapped_pop_trace(void* trace) {
  if (running_model() == nullptr) real_pop_trace(trace);
}

// EXPECT_CALL and ON_CALL put the mock in a global table, under a global lock. An execution that
// ends early leaves both as they are, and only a search of all memory puts them back.
void wrapped_register(void* method, const void* mock) {
  if (model_run* run = running_model(); run != nullptr && !run->checks_all_memory())
    run->give_up("the model uses a gMock object, which needs rc11 and a search of all memory");
  real_register(method, mock);
}

}  // namespace fencepost::detail::googletest
