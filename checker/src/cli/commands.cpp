#include <utility>

#include "cli/bounds.hpp"
#include "cli/command.hpp"

namespace fencepost::cli {
namespace {

command with_bounds(command searching) {
  for (parameter& each : bounds_parameters()) searching.parameters.push_back(std::move(each));
  return searching;
}

}  // namespace

exit_status run_commands(int argc, const char* const* argv) {
  const std::vector<command> commands{
      list_command(),
      with_bounds(check_command()),
      with_bounds(merge_command()),
      with_bounds(replay_command()),
      with_bounds(audit_command()),
      with_bounds(explain_command()),
      with_bounds(repair_command()),
      with_bounds(prove_command()),
      diff_command(),
      litmus_command(),
  };
  return dispatch(commands, argc, argv);
}

}  // namespace fencepost::cli
