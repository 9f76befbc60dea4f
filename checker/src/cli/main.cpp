#include "cli/command.hpp"

int main(int argc, char** argv) {
  return static_cast<int>(fencepost::cli::run_commands(argc, argv));
}
