// What litmus tests mean, and how their answers are printed.
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "litmus/answer.hpp"
#include "litmus/report.hpp"
#include "litmus/syntax/parser.hpp"

namespace fencepost::litmus {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view message_passing = R"(C MP.litmus
"A description"
Key=Value (with anything { in it)
(* outer (* nested *) *)
{ [x] = 0; atomic_int y = 0 }
P0 (atomic_int* x, atomic_int *y) { // a comment
  atomic_store_explicit(x, 1, memory_order_relaxed); /* another */
  (* and herd's *)
  atomic_store_explicit(y, 1, memory_order_release);
}
P1 (atomic_int* x, atomic_int* y) {
  int r0 = atomic_load_explicit(y, memory_order_acquire);
  int r1 = atomic_load_explicit(x, memory_order_relaxed);
}
)";

std::string report_of(const std::string& text, const run_options& options = {}) {
  const test asked = parse(text);
  answer found = run(asked, "t.litmus", options);
  found.seconds = 0;
  return text_report(asked, found);
}

std::string report_asking(std::string_view question) {
  return report_of(std::string(message_passing).append(question));
}

std::vector<std::string> states_of(const std::string& text) {
  const test asked = parse(text);
  const answer found = run(asked, "t.litmus", {.unroll = 5});
  EXPECT_EQ(found.ending, ending::exhausted) << found.reason;
  return state_lines(asked, found);
}

// The final state of one thread that starts with x = 6.
std::string after(const std::string& code) {
  std::string joined;
  for (const std::string& state :
       states_of("C t\n{ x = 6 }\nP0(int* x, int* e) {" + code + "}\nlocations [0:r; x]")) {
    joined += (joined.empty() ? "" : " | ") + state;
  }
  return joined;
}

TEST(litmus_report, has_the_layout_of_herd7) {
  EXPECT_EQ(report_asking("locations [y;]\n~exists (1:r1=0 /\\ (1:r0=1 \\/ x != 1))"),
            "Test MP Forbidden\n"
            "States 3\n"
            "1:r0=0; 1:r1=0; [x]=1; [y]=1;\n"
            "1:r0=0; 1:r1=1; [x]=1; [y]=1;\n"
            "1:r0=1; 1:r1=1; [x]=1; [y]=1;\n"
            "Ok\n"
            "Witnesses\n"
            "Positive: 3 Negative: 0\n"
            "Condition ~exists (1:r1=0 /\\ (1:r0=1 \\/ not ([x]=1)))\n"
            "Observation MP Never 0 3\n"
            "Time MP 0.00\n"
            "Model rc11\n\n");
}

TEST(litmus_report, judges_each_quantifier) {
  EXPECT_THAT(report_asking("exists 1:r0=1"), HasSubstr("Ok\nWitnesses\nPositive: 1 Negative: 2"));
  EXPECT_THAT(report_asking("forall 1:r0=1"), HasSubstr("No\nWitnesses\nPositive: 1 Negative: 2"));
  EXPECT_THAT(report_asking("forall 1:r0=1 => 1:r1=[x]"), HasSubstr("MP Always 3 0"));
  EXPECT_THAT(report_asking(""), HasSubstr("Test MP Required\nStates 1\n\nOk\n"));
}

TEST(litmus_report, a_filter_drops_executions_and_shows_nothing) {
  EXPECT_THAT(report_asking("filter 1:r0=1 exists 1:r1=0"),
              HasSubstr("States 1\n1:r1=1;\nNo\nWitnesses\nPositive: 0 Negative: 1\n"));
}

TEST(litmus_report, a_race_is_undefined_and_partial) {
  const std::string report = report_of("C r\n{}\nP0(int* x) { *x = 1; }\nP1(int* x) { *x = 2; }");
  EXPECT_THAT(report, HasSubstr("Undef\n"));
  EXPECT_THAT(report, HasSubstr("Flag *undef*\n"));
  EXPECT_THAT(report, HasSubstr("partial"));
  EXPECT_THAT(report, HasSubstr("P0's plain write at t.litmus:3"));
}

TEST(litmus_report, a_cut_loop_is_never_shown_as_complete) {
  const std::string spinning =
      "C s\n{}\nP0(int* x) { atomic_store(x, 1); }\nP1(int* x) {\nwhile (!atomic_load(x)); }";
  EXPECT_FALSE(run(parse(spinning), "t.litmus").conclusive());
  const std::string report = report_of(spinning);
  EXPECT_THAT(report, HasSubstr("Loop Ok\n"));
  EXPECT_THAT(report, HasSubstr("Observation s Unknown 3 0\n"));
  EXPECT_THAT(report, HasSubstr("the loop at line 5"));
}

TEST(litmus_report, an_expired_search_is_never_shown_as_complete) {
  std::string text = "C big\n{}\n";
  for (int i = 0; i < 16; ++i) {
    text += "P" + std::to_string(i) + "(int* x) { atomic_fetch_add(x, 1); }\n";
  }
  const std::string report = report_of(text + "forall x=16", {.time_limit = 0.01});
  EXPECT_THAT(report, HasSubstr("Incomplete\n"));
  EXPECT_THAT(report, HasSubstr("Observation big Unknown"));
}

TEST(litmus_language, operators_are_those_of_c) {
  EXPECT_EQ(after("int r = 1 + 2 * 3 - 8 / 4 % 3;"), "0:r=5; [x]=6;");
  EXPECT_EQ(after("int r = (1 << 4 >> 1 | 3) & ~1 ^ 0x10;"), "0:r=26; [x]=6;");
  EXPECT_EQ(after("r = (-1 < 0) + (2 <= 2) + (1 > 2) + (2 >= 3) + !0 + (1 != 1);"),
            "0:r=3; [x]=6;");
  EXPECT_EQ(after("r = (0 && (*x = 1)) + (7 || (*x = 2)) + (2 && 3) + (0 || 0);"), "0:r=2; [x]=6;");
  EXPECT_EQ(after("r = *x == 6 ? (int)4 : 5; r *= 2; *x -= r++; (*x)--;"), "0:r=9; [x]=-3;");
  EXPECT_EQ(after("r = 2147483647 + 1; atomic_fetch_add(x, 2147483647);"),
            "0:r=-2147483648; [x]=-2147483643;");
}

TEST(litmus_language, statements_are_those_of_c) {
  EXPECT_EQ(after("if (*x) if (0) r = 1; else { { int r = 2, s; } }"), "0:r=2; [x]=6;");
  EXPECT_EQ(after("while (r < 3) r++; do { ++*x; } while (0);"), "0:r=3; [x]=7;");
  EXPECT_EQ(after("for (int i = 0;; i++) { if (i == 1) continue; if (i == 4) break; r += i; }"),
            "0:r=5; [x]=6;");
  EXPECT_EQ(after("for (i = 0; i < 3; i++) for (j = 0; j < 4; j++) r++; return; r = 0;"),
            "0:r=12; [x]=6;");
}

TEST(litmus_language, has_the_atomic_calls_of_c11) {
  EXPECT_EQ(after("r = atomic_exchange(x, 1);"), "0:r=6; [x]=1;");
  EXPECT_EQ(after("r = atomic_fetch_sub(x, 7);"), "0:r=6; [x]=-1;");
  EXPECT_EQ(after("atomic_fetch_and(x, 3); atomic_fetch_or(x, 8); r = atomic_fetch_xor(x, 3);"),
            "0:r=10; [x]=9;");
  EXPECT_EQ(after("atomic_flag_clear(x); r = atomic_flag_test_and_set(x);"), "0:r=0; [x]=1;");
  EXPECT_EQ(
      after("atomic_init(x, 2); atomic_signal_fence(memory_order_seq_cst); r = atomic_load(x);"),
      "0:r=2; [x]=2;");
}

TEST(litmus_language, a_failed_cas_updates_what_was_expected) {
  EXPECT_EQ(after("r = atomic_compare_exchange_strong(x, e, 1); r += *e;"), "0:r=6; [x]=6;");
  EXPECT_EQ(after("while (!atomic_compare_exchange_strong(x, &r, 1));"), "0:r=6; [x]=1;");
}

TEST(litmus_language, every_weak_cas_may_fail) {
  EXPECT_EQ(after("*e = 6; for (i = 0; i < 2; i++) r += atomic_compare_exchange_weak(x, e, 6);"),
            "0:r=0; [x]=6; | 0:r=1; [x]=6; | 0:r=2; [x]=6;");
}

TEST(litmus_language, registers_and_pointers_can_be_initialised) {
  EXPECT_THAT(
      states_of("C t\n{ int a = -4; int* p = &a; 0:r1 = 2; _Atomic(int) z = ATOMIC_VAR_INIT(3); }\n"
                "P0(int** p) { int* q = *p; r0 = *(q + (r1 ^ r1)) * r1; }\n"
                "locations [z; 0:r0] exists (0:q=a)"),
      ElementsAre("0:q=a; 0:r0=-8; [z]=3;"));
}

TEST(litmus_language, has_the_other_spellings_of_herd7) {
  const std::string plain = report_asking("locations [x; y; 1:r1] exists (1:r0!=1 /\\ 1:r1=[x])");
  EXPECT_EQ(report_asking("locations [x int; y*; 1:r1 uint8_t*;] exists (1:r0<>1 /\\ 1:r1=*x)"
                          "with tso: ~exists; default: forall;"),
            plain);
  for (const char* result : {"void", "void*", "void *", "int"}) {
    EXPECT_THAT(states_of(fmt::format("C t\n{{}}\n{0} P0(int* x) {{ return (*x)++; *x = 5; }}\n"
                                      "{0} P1(void) {{ return NULL; }} locations [x]",
                                      result)),
                ElementsAre("[x]=1;"));
  }
  EXPECT_THAT(states_of("C t\n{ uint8_t 0:r; int8_t [x] = 200; uint16_t P0:s = -1, y = -2; }\n"
                        "P0(int* x) { int r = *x; } locations [0:r; 0:s; x; y]"),
              ElementsAre("0:r=200; 0:s=65535; [x]=-56; [y]=65534;"));
}

TEST(litmus_language, each_integer_type_wraps_at_its_own_ends) {
  struct range {
    std::string least, most;
    std::vector<std::string> types;
  };
  for (const auto& [least, most, types] : std::vector<range>{
           {"0", "255", {"uint8_t", "unsigned char", "atomic_uchar", "_Atomic(uint8_t)"}},
           {"-128", "127", {"int8_t", "char", "signed char", "atomic_int_least8_t"}},
           {"0", "65535", {"uint16_t", "short unsigned int", "volatile _Atomic uint16_t"}},
           {"-32768", "32767", {"int16_t", "short", "atomic_short"}},
           {"0", "4294967295", {"uint32_t", "unsigned", "atomic_uint"}},
           {"-2147483648", "2147483647", {"int32_t", "signed", "atomic_int"}},
           {"0", "18446744073709551615", {"uint64_t", "unsigned long long", "size_t"}},
           {"-9223372036854775808", "9223372036854775807", {"int64_t", "long int", "intptr_t"}}}) {
    for (const std::string& type : types) {
      // x has its type from the initial state, and y from a parameter.
      EXPECT_THAT(
          states_of(fmt::format("C t\n{{ {0} x = {2}; y = {1}; }}\nP0(int* x, {0}* y) {{"
                                "{0} a = atomic_fetch_add(x, 1), b = a++, c = {1}; (*y)--;"
                                "int d = atomic_compare_exchange_strong(x, &c, c) + (*x < *y); }}"
                                "locations [0:a; 0:b; 0:d; x; y]",
                                type, least, most)),
          ElementsAre(fmt::format("0:a={0}; 0:b={1}; 0:d=2; [x]={0}; [y]={1};", least, most)))
          << type;
    }
  }
}

TEST(litmus_language, conversions_are_those_of_c) {
  EXPECT_EQ(after("uint8_t a = 200; r = a + a; *x = (int8_t)a;"), "0:r=400; [x]=-56;");
  EXPECT_EQ(after("r = (-1 < 1u) + 2 * (-1L < 1u); *x = -2u / 2;"), "0:r=2; [x]=2147483647;");
  EXPECT_EQ(after("long r = 1L << 40; *x = ~0ul >> 60;"), "0:r=1099511627776; [x]=15;");
  EXPECT_EQ(after("bool r = 256; *x = r++ + (bool)e;"), "0:r=1; [x]=2;");
  EXPECT_EQ(after("long r = 1L << 63; *x = r % -1; r /= -1;"), "0:r=-9223372036854775808; [x]=0;");
  EXPECT_EQ(after("intptr_t p = (intptr_t)x; r = *(int*)p; *x = -7 % 4;"), "0:r=6; [x]=-3;");
  EXPECT_THAT(report_of("C t\n{ uint8_t x = 255; }\nP0() {}\nexists x=-1"), HasSubstr("t Always"));
}

TEST(litmus_language, an_execution_with_no_meaning_is_an_error) {
  for (const char* code :
       {"r = 1 / r;", "r = *r;", "r = 1 << 32;", "r = x * 2;", "r = *(x + 1);"}) {
    EXPECT_THAT([&] { after(std::string("\n\n") + code); },
                testing::Throws<bad_test>(testing::Property(&bad_test::line, 5)))
        << code;
  }
}

TEST(litmus_language, files_read_alike_however_they_were_saved) {
  const std::string clean = std::string(message_passing) + "exists (1:r0=1)";
  const auto replacing = [&](char old, std::string_view replacement) {
    std::string text;
    for (const char c : clean) text += c == old ? replacement : std::string_view(&c, 1);
    return text;
  };
  for (const std::string& saved :
       {replacing('\n', "\r\n"), replacing('\n', "\r"), replacing('\n', " \n\n"),
        replacing(' ', "\t"), "\xEF\xBB\xBF" + clean, "\n\n" + clean + "\n\n"}) {
    EXPECT_EQ(report_of(saved), report_of(clean));
  }
}

}  // namespace
}  // namespace fencepost::litmus
