#include <memory>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "ledger/changes.hpp"
#include "ledger/directory.hpp"

namespace fencepost::cli {

command diff_command() {
  const auto directories = std::make_shared<std::pair<std::string, std::string>>();
  return {.name = "diff",
          .summary = "Compare two ledgers, as Markdown for a pull request",
          .example = "diff base/docs/proofs docs/proofs",
          .parameters =
              {
                  required(text("OLD_DIR", "", "The ledger before", directories->first)),
                  required(text("NEW_DIR", "", "The ledger after", directories->second)),
              },
          .run = [directories](const std::string& /*program*/) {
            const ledger::record before = ledger::load(directories->first);
            print(ledger::describe_changes(before, ledger::load(directories->second)));
            return exit_status::holds;
          }};
}

}  // namespace fencepost::cli
