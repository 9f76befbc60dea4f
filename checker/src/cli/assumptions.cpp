#include "cli/assumptions.hpp"

#include "cli/values.hpp"
#include "report/text.hpp"
#include "runtime/assumptions.hpp"
#include "support/shell_words.hpp"

namespace fencepost::cli {

parameter declared_assumptions::x86_parameter() {
  return flag("--assume-x86",
              "Give volatile accesses, assembly and prebuilt code their meaning on x86-64", x86_);
}

parameter declared_assumptions::tolerate_parameter() {
  return {.name = "--tolerate-races-in",
          .value_name = "FUNCTION",
          .help = "Let racy reads under that function return stale and torn values; repeatable",
          .accept =
              [this](const std::string& value) {
                if (!detail::is_function_name(value)) {
                  refuse("--tolerate-races-in", detail::what_a_function_name_is, value);
                }
                functions_.push_back(value);
              },
          .repeated = true};
}

std::vector<model> declared_assumptions::added_to(std::vector<model> models) const {
  for (model& each : models) {
    each.options.assume_x86 = each.options.assume_x86 || x86_;
    std::vector<std::string>& own = each.options.tolerate_races_in;
    own.insert(own.end(), functions_.begin(), functions_.end());
  }
  return models;
}

std::string declared_assumptions::as_options() const {
  std::string text = x86_ ? " --assume-x86" : "";
  for (const std::string& each : functions_) {
    text += " --tolerate-races-in " + detail::shell_word(detail::printable(each));
  }
  return text;
}

}  // namespace fencepost::cli
