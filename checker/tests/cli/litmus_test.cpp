// The litmus command's exit statuses and streams. tests/litmus covers the language.
#include <string>
#include <string_view>

#include <gmock/gmock.h>

#include "program.hpp"

namespace cli_test {
namespace {

using testing::HasSubstr;

// A file in memory, which the program inherits.
class litmus_file {
 public:
  explicit litmus_file(std::string_view text) { fencepost::detail::write_all(file_.get(), text); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  descriptor file_ = scratch_file();
};

constexpr std::string_view one_store = "C one\n{}\nP0(int* x) { *x = 1; }\nexists x=2";
constexpr std::string_view endless_loop = "C loop\n{}\nP0() { while (1); }";

TEST(litmus_command, any_settled_answer_exits_with_0) {
  const litmus_file unmet(one_store);
  const litmus_file racy("C racy\n{}\nP0(int* x) { *x = 1; }\nP1(int* x) { *x = 2; }");
  for (const char* engine : {"rc11", "relacy"}) {
    const finished ran = run({"litmus", unmet.path(), racy.path(), "--engine", engine});
    EXPECT_EQ(ran.status, 0);
    EXPECT_THAT(ran.out, HasSubstr("[x]=1;\nNo\n"));
    EXPECT_THAT(ran.out, HasSubstr("\nUndef\n"));
  }
}

constexpr std::string_view load_buffering = R"(C LB
{}
P0(int* x, int* y) {
  int r0 = atomic_load_explicit(x, memory_order_relaxed);
  atomic_store_explicit(y, 1, memory_order_relaxed);
}
P1(int* x, int* y) {
  int r0 = atomic_load_explicit(y, memory_order_relaxed);
  atomic_store_explicit(x, 1, memory_order_relaxed);
}
exists (0:r0=1 /\ 1:r0=1))";

TEST(litmus_command, defaults_to_rc11_as_herd7_does) {
  const litmus_file test(load_buffering);
  EXPECT_THAT(run({"litmus", "--json", test.path()}).out,
              testing::AllOf(HasSubstr(R"("memory_model":"rc11",)"), HasSubstr("Never"),
                             HasSubstr(R"("load_buffering_race":true)")));
  EXPECT_THAT(run({"litmus", "--json", test.path(), "--engine", "relacy"}).out,
              HasSubstr(R"("memory_model":null,)"));
}

TEST(litmus_command, finds_a_cycle_under_rc11_lb) {
  const litmus_file test(load_buffering);
  EXPECT_THAT(run({"litmus", "--json", test.path(), "--memory-model", "rc11-lb"}).out,
              testing::AllOf(HasSubstr(R"("memory_model":"rc11-lb",)"), HasSubstr("Sometimes"),
                             HasSubstr(R"("load_buffering_race":false)")));
  EXPECT_THAT(run({"litmus", test.path(), "--memory-model", "rc11-lb"}).out,
              testing::EndsWith("\nModel rc11-lb\n\n"));
}

TEST(litmus_command, refuses_rc11_lb_for_relacy) {
  const litmus_file test(load_buffering);
  const finished ran =
      run({"litmus", test.path(), "--memory-model", "rc11-lb", "--engine", "relacy"});
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("needs the rc11 engine"));
}

TEST(litmus_command, a_cut_search_exits_with_3) {
  const litmus_file looping(endless_loop);
  const finished ran = run({"litmus", "--json", "--unroll", "7", looping.path()});
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.out, HasSubstr(R"("complete":false)"));
  EXPECT_THAT(ran.out, HasSubstr("--unroll 7"));
}

TEST(litmus_command, a_bad_file_exits_with_2_after_the_others_have_run) {
  const litmus_file foreign("\nPPC MP\n");
  const litmus_file looping(endless_loop);
  const litmus_file good(one_store);
  const finished ran =
      run({"litmus", "--json", foreign.path(), "missing.litmus", looping.path(), good.path()});
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr(foreign.path() + ":2: the architecture is 'PPC'"));
  EXPECT_THAT(ran.err, HasSubstr("missing.litmus: cannot be read"));
  EXPECT_THAT(ran.out, HasSubstr(R"("states":["[x]=1;"],"observation":"Never","race":false,)"
                                 R"("executions":1,"load_buffering_race":false,"complete":true)"));
}

}  // namespace
}  // namespace cli_test
