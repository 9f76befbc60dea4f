#include "litmus/syntax/question.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "litmus/syntax/parser.hpp"

namespace fencepost::litmus {
namespace {

proposition negated(proposition part) {
  proposition whole{proposition::form::negation};
  whole.parts.push_back(std::move(part));
  return whole;
}

class question_parser {
 public:
  explicit question_parser(reader& in)
      : in_(in), test_(in.parsed()), thread_count_(test_.threads.size()) {}

  void read() {
    if (in_.accept("regions")) skip_line();
    if (in_.accept("locations")) locations();
    if (in_.accept("filter")) test_.filter = disjunction();
    if (!in_.at_end()) condition();
    in_.accept(";");
    if (in_.accept("with")) skip_expectations();
    if (!in_.at_end()) in_.fail_expecting("the end of the file");
    collect_terms(test_.condition, test_.shown);
    sort_shown();
  }

 private:
  using form = proposition::form;

  // Memory regions mean nothing in C's model.
  void skip_line() {
    while (!in_.at_end() && in_.peek().line == in_.line()) in_.take();
  }

  // Such as `with tso: ~exists;`. They are about other memory models.
  void skip_expectations() {
    do {
      in_.word("a model's name");
      in_.expect(":");
      if (in_.accept("forall")) continue;
      if (!in_.accept("~")) in_.accept("not");
      in_.expect("exists");
    } while (in_.accept(";") && !in_.at_end());
  }

  void locations() {
    in_.expect("[");
    while (!in_.at("]")) {
      test_.shown.push_back(known_term());
      // A type here only tells litmus7 how to print the value.
      in_.pointers(in_.specifiers());
      if (!in_.accept(";")) break;
    }
    in_.expect("]");
  }

  void condition() {
    if (in_.accept("~") || in_.accept("not")) {
      in_.expect("exists");
      test_.quantifier = quantifier::not_exists;
    } else if (in_.accept("exists") || in_.accept("final") || in_.at("(")) {
      test_.quantifier = quantifier::exists;
    } else if (!in_.accept("forall")) {
      in_.fail_expecting("a thread, 'locations', 'filter', 'exists', '~exists' or 'forall'");
    }
    test_.condition = disjunction();
  }

  proposition disjunction() { return chain(form::any, "\\/", &question_parser::conjunction); }
  proposition conjunction() { return chain(form::all, "/\\", &question_parser::implication); }

  proposition chain(form shape, std::string_view symbol, proposition (question_parser::*part)()) {
    proposition whole{shape};
    do whole.parts.push_back((this->*part)());
    while (in_.accept(symbol));
    return std::move(whole.parts.size() == 1 ? whole.parts.front() : whole);
  }

  // In herd7 it binds more tightly than /\ does.
  proposition implication() {
    proposition premise = simple();
    if (!in_.accept("=>")) return premise;
    const reader::nesting level(in_);
    proposition whole{form::implication};
    whole.parts.push_back(std::move(premise));
    whole.parts.push_back(implication());
    return whole;
  }

  proposition simple() {
    const reader::nesting level(in_);
    if (in_.accept("true")) return {form::all};
    if (in_.accept("false")) return {form::any};
    if (in_.accept("~") || in_.accept("not")) return negated(simple());
    if (!in_.accept("(")) return comparison();
    proposition enclosed = disjunction();
    in_.expect(")");
    return enclosed;
  }

  proposition comparison() {
    proposition compared{.shape = form::equals_value, .left = known_term()};
    const bool differs = in_.accept("!=") || in_.accept("<>");
    if (!differs && !in_.accept("==")) in_.expect("=");
    if (in_.accept("*") || in_.at_register() || in_.at("[")) {
      compared.shape = form::equals_term;
      compared.right = known_term();
    } else {
      compared.constant = in_.constant();
    }
    return differs ? negated(std::move(compared)) : compared;
  }

  term known_term() {
    const term named = in_.variable_name();
    if (test_.threads.size() > thread_count_) {
      throw bad_test(in_.line(), fmt::format("there is no thread P{}", named.thread));
    }
    return named;
  }

  // Registers come first, by thread and name, and then locations by name.
  void sort_shown() {
    const auto key = [&](term named) {
      return std::tuple(named.thread == term::in_memory, named.thread,
                        std::string_view(test_.variable_of(named).name));
    };
    std::vector<term>& shown = test_.shown;
    std::sort(shown.begin(), shown.end(), [&](term a, term b) { return key(a) < key(b); });
    shown.erase(std::unique(shown.begin(), shown.end()), shown.end());
  }

  reader& in_;
  test& test_;
  std::size_t thread_count_;
};

}  // namespace

void parse_question(reader& in) { question_parser(in).read(); }

}  // namespace fencepost::litmus
