// What the parsers of a file's sections share: a position in the tokens, and the test so far.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "litmus/syntax/lexer.hpp"
#include "litmus/syntax/test.hpp"

namespace fencepost::litmus {

std::optional<std::size_t> find_variable(const std::vector<variable>& variables,
                                         std::string_view name);

struct written_type {
  std::optional<integer_type> integer{};
  int stars = 0;

  // The type, if it is an integer behind that many stars.
  std::optional<integer_type> integer_behind(int wanted) const {
    return stars == wanted ? integer : std::nullopt;
  }
};

// Whatever finds the wrong token throws bad_test.
class reader {
 public:
  // Hold one in each rule that can call itself, so that no file can exhaust the stack.
  class nesting {
   public:
    explicit nesting(reader& in);
    nesting(const nesting&) = delete;
    nesting& operator=(const nesting&) = delete;
    ~nesting() { --in_.depth_; }

   private:
    reader& in_;
  };

  reader(std::vector<token> tokens, test& parsed);

  test& parsed() { return parsed_; }

  const token& peek(std::size_t ahead = 0) const;
  bool at(std::string_view text) const { return peek().text == text; }
  bool at_end() const { return peek().type == token::kind::end; }
  const token& take();
  const token& last_taken() const { return tokens_[next_ == 0 ? 0 : next_ - 1]; }
  int line() const { return last_taken().line; }
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view word(std::string_view what);
  typed_value number();

  // Qualifiers are skipped: the call decides whether an access is atomic.
  bool at_type(std::size_t ahead = 0) const;
  // The words of a type, if there are any, without the stars that follow them.
  written_type specifiers();
  // Adds those stars.
  written_type pointers(written_type base);

  // A number with its sign, or an address written as x or &x.
  value constant();
  // x, [x], 0:r0 or P0:r0.
  term variable_name();
  bool at_register() const { return peek(1).text == ":"; }
  // The number in 0 or P0. The test grows to have that thread.
  int thread_number();

  // Adds the variable, as zero, unless it is there already.
  std::size_t declare(std::vector<variable>& variables, std::string_view name) const;

  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  std::vector<token> tokens_;
  test& parsed_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace fencepost::litmus
