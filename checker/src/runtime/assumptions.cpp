#include "runtime/assumptions.hpp"

namespace fencepost::detail {
namespace {

// instrumented/program_facts.cpp has the other kinds of fact.
constexpr std::string_view x86_fact = "x";
constexpr char tolerated_function_fact = 't';

}  // namespace

assumptions assumptions::of(const model_options& options) {
  return {options.assume_x86, options.tolerate_races_in};
}

assumptions assumptions::among(const std::set<std::string>& facts) {
  assumptions found;
  for (const std::string& fact : facts) {
    if (fact == x86_fact) found.x86 = true;
    if (fact.starts_with(tolerated_function_fact)) {
      found.tolerated_functions.push_back(fact.substr(1));
    }
  }
  return found;
}

std::set<std::string> assumptions::as_facts() const {
  std::set<std::string> facts;
  if (x86) facts.emplace(x86_fact);
  for (const std::string& each : tolerated_functions) facts.insert(tolerated_function_fact + each);
  return facts;
}

std::set<std::string> assumptions::as_words() const {
  std::set<std::string> words;
  if (x86) words.emplace("assume-x86");
  for (const std::string& each : tolerated_functions) words.insert("tolerate-races-in " + each);
  return words;
}

bool is_function_name(std::string_view text) {
  // The name of an operator may have any punctuation.
  const std::string_view plain = text.substr(0, text.rfind("operator"));
  return !text.empty() && !text.starts_with('-') && !text.ends_with(':') &&
         plain.find_first_of("()<>*?, \t\r\n") == std::string_view::npos;
}

}  // namespace fencepost::detail
