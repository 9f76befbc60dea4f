#include "cli/command.hpp"

int main(int argc, char** argv) {
  using namespace fencepost::cli;
  const std::vector<command> commands{
      list_command(),    check_command(),  merge_command(), replay_command(), audit_command(),
      explain_command(), repair_command(), prove_command(), diff_command(),   litmus_command(),
  };
  return static_cast<int>(dispatch(commands, argc, argv));
}
