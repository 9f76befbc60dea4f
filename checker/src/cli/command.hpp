// What a command is. To add one, write a file that returns a `command`, declare that function at
// the end of this header, and list it in commands.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "report/check_report.hpp"

namespace fencepost::cli {

enum class exit_status : std::uint8_t { holds = 0, violation = 1, bad_input = 2, inconclusive = 3 };

exit_status status_of(detail::standing standing);

// Ends the program with its message on standard error, and status 2.
struct usage_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct parameter {
  std::string name;        // "--jobs", or "FILTER" for a positional one
  std::string value_name;  // "N"; empty for a flag and for a positional one
  std::string help;
  std::function<void(const std::string& value)> accept;  // may throw usage_error
  bool repeated = false;
  bool required = false;
};

// Each stores into `target`, which must outlive the command.
parameter flag(std::string name, std::string help, bool& target);
parameter text(std::string name, std::string value_name, std::string help, std::string& target);
parameter texts(std::string name, std::string help, std::vector<std::string>& target);
parameter choice(std::string name, std::vector<std::string> words, std::string help,
                 std::string& target);
parameter number(std::string name, std::string value_name, std::string help, int least, int most,
                 int& target);
parameter required(parameter optional);

parameter filters_parameter(std::vector<std::string>& target);
parameter reductions_parameter(bool& target);
parameter time_limit_parameter(double& target);
parameter jobs_parameter(int& target);  // also sets it to its default, the number of processors
parameter memory_model_parameter(std::optional<memory_model>& target,
                                 std::string_view by_default = "each model's own, or rc11-lb");

// " --memory-model rc11" if that was given, for a command that a message suggests.
std::string memory_model_option(std::optional<memory_model> given);

struct command {
  std::string name;
  std::string summary;
  std::string example;  // what follows the program's name
  std::vector<parameter> parameters;
  // Called after the parameters have accepted their values. `program` is argv[0].
  std::function<exit_status(const std::string& program)> run;
};

// Parses the arguments, runs the command that they name, and reports any error.
exit_status dispatch(const std::vector<command>& commands, int argc, const char* const* argv);

// The same, with every command.
exit_status run_commands(int argc, const char* const* argv);

command list_command();
command check_command();
command merge_command();
command replay_command();
command audit_command();
command explain_command();
command repair_command();
command prove_command();
command diff_command();
command litmus_command();

}  // namespace fencepost::cli
