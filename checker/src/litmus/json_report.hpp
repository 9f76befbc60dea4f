// The answers to several litmus files, as one JSON object.
#pragma once

#include <string>
#include <vector>

#include "litmus/answer.hpp"
#include "litmus/syntax/parser.hpp"

namespace fencepost::litmus {

class json_report {
 public:
  void add(const std::string& file, const test& asked, const answer& found);
  void add(const std::string& file, const bad_test& error);

  bool has_errors() const { return !errors_.empty(); }
  std::string text() const;

 private:
  // Each entry is already JSON, and takes one line.
  std::vector<std::string> tests_;
  std::vector<std::string> errors_;
};

}  // namespace fencepost::litmus
