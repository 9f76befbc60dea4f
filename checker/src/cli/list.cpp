#include <memory>

#include "cli/command.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "report/text.hpp"

namespace fencepost::cli {

command list_command() {
  const auto filters = std::make_shared<std::vector<std::string>>();
  return {.name = "list",
          .summary = "Print the names of the models, one to a line",
          .example = "list 'stack.*'",
          .parameters = {filters_parameter(*filters)},
          .run = [filters](const std::string& /*program*/) {
            std::string names;
            for (const model& each : select_models(*filters))
              names += detail::printable(each.name) + '\n';
            print(names);
            return exit_status::holds;
          }};
}

}  // namespace fencepost::cli
