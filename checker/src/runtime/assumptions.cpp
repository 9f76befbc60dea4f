#include "runtime/assumptions.hpp"

#include "runtime/facts.hpp"

namespace fencepost::detail {

assumptions assumptions::of(const model_options& options) {
  return {options.assume_x86, options.tolerate_races_in};
}

assumptions assumptions::among(const std::set<std::string>& facts) {
  assumptions found;
  for (const std::string& fact : facts) {
    if (is_of_kind(fact, fact_kind::x86)) found.x86 = true;
    if (is_of_kind(fact, fact_kind::tolerated_function)) {
      found.tolerated_functions.push_back(fact.substr(1));
    }
  }
  return found;
}

std::set<std::string> assumptions::as_facts() const {
  std::set<std::string> facts;
  if (x86) facts.insert(fact_of(fact_kind::x86));
  for (const std::string& each : tolerated_functions)
    facts.insert(fact_of(fact_kind::tolerated_function) + each);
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
