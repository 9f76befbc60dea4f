// Files that the parser must refuse, with the line and the cause.
#include <cstddef>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include "litmus/syntax/parser.hpp"

namespace fencepost::litmus {
namespace {

std::string refusal(const std::string& text) {
  try {
    parse(text);
  } catch (const bad_test& error) {
    return std::to_string(error.line()) + ": " + error.what();
  }
  return "accepted";
}

std::string with_code(const std::string& code) {
  return "C t\r\n{}\r\nP0(int* x) {\r\n" + code + "}";
}

std::string repeated(std::string_view piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

TEST(litmus_refusal, names_what_is_wrong_with_the_file) {
  EXPECT_EQ(refusal(" \n"), "1: the file is empty");
  EXPECT_EQ(refusal("\nAArch64 MP\n{}"),
            "2: the architecture is 'AArch64'; only C tests can be run");
  EXPECT_EQ(refusal("\xff\xfe"), "1: this is not a litmus test, which begins with 'C NAME'");
  EXPECT_EQ(refusal("C t\n{}\n(* open\n"), "3: this comment is never closed");
  EXPECT_EQ(refusal("C t\n{}\nP1() {}"), "3: the file ends where the thread P0 should follow");
  EXPECT_EQ(refusal("C t\n{}\nP0() {}\nP0() {}"), "4: P0 is defined twice");
  EXPECT_EQ(refusal("C t\n{}\nP32() {}"), "3: more than 32 threads");
  EXPECT_EQ(refusal("C t\n{ int a[2]; }"), "2: arrays are not supported");
  EXPECT_EQ(refusal("C t\n{}\nP0() {}\nexists 1:r0=0"), "4: there is no thread P1");
  EXPECT_EQ(refusal("C t\n{}\nP0() {}\nexists x=0 y=0"),
            "4: expected the end of the file, found 'y'");
  EXPECT_EQ(refusal(std::string(max_file_size + 1, ' ')), "1: the file is larger than 4 MiB");
}

TEST(litmus_refusal, names_what_is_wrong_with_a_thread) {
  EXPECT_EQ(refusal(with_code("smp_mb();")), "4: unknown call 'smp_mb'");
  EXPECT_EQ(refusal(with_code("atomic_store_explicit(x, 1, memory_order_acquire);")),
            "4: a store cannot be memory_order_acquire");
  EXPECT_EQ(refusal(with_code("atomic_load_explicit(x, relaxed);")),
            "4: expected a memory order, found 'relaxed'");
  EXPECT_EQ(refusal(with_code("*x = 18446744073709551616;")),
            "4: '18446744073709551616' is not a number of up to 64 bits");
  EXPECT_EQ(refusal(with_code("1 + r = 2;")), "4: only a register or *pointer can be assigned to");
  EXPECT_EQ(refusal(with_code("break;")), "4: 'break' is outside a loop");
  EXPECT_EQ(refusal(with_code("r = @;")), "4: unexpected character '@'");
  EXPECT_EQ(refusal("C t\n{ y = 1 }\nP0() { *y = 2; }"),
            "3: the location 'y' is not a parameter of this thread");
}

TEST(litmus_refusal, a_cut_file_is_refused_unless_it_ends_after_a_thread) {
  const std::string threads = with_code("if (*x) { atomic_store(x, 1); } *x = 2;");
  const std::string whole = threads + "exists (x=1 /\\ 0:r0=2)";
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(refusal(whole.substr(0, size)) == "accepted", size == threads.size()) << size;
  }
}

TEST(litmus_refusal, nesting_is_limited_in_every_rule) {
  const std::string too_deep = "4: nested more than 500 deep";
  for (const char* opener :
       {"(", "{", "!", "if (1) ", "r = ", "1 ? 1 : ", "(int)", "atomic_load("}) {
    EXPECT_EQ(refusal(with_code(repeated(opener, 1000))), too_deep) << opener;
  }
  for (const char* opener : {"(", "~", "x=0 => "}) {
    EXPECT_EQ(refusal(with_code("") + "exists " + repeated(opener, 1000)), too_deep) << opener;
  }
  EXPECT_EQ(refusal(with_code(repeated("(", 200'000))), too_deep);
  EXPECT_EQ(refusal(with_code(repeated("(", 400) + "1" + repeated(")", 400) + ";")), "accepted");
  EXPECT_EQ(refusal(with_code(repeated("1 + ", 1000) + "1;")), "accepted");
}

}  // namespace
}  // namespace fencepost::litmus
