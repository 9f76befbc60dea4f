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
