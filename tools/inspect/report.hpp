// Findings as text and as JSON, and the words that both use.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "reader/findings.hpp"

namespace fencepost::inspect {

std::string as_text(const findings& found);
std::string as_json(const findings& found);

// One line that is safe for a terminal: control characters and stray bytes are spelled as in C.
std::string printable(std::string_view text);

// A phase's name, for the global that holds one.
std::optional<std::string_view> meaning_of(const global_value& global);

inline std::string_view word_for(read_status status) {
  return std::array{"ok", "unavailable", "mid-flip", "unknown-type"}[static_cast<int>(status)];
}

inline std::string_view word_for(mark_status status) {
  return std::array{"ok", "none", "outside", "unavailable"}[static_cast<int>(status)];
}

inline std::string_view word_for(mark_question question) {
  return std::array{"colour-at", "first", "next", "previous"}[static_cast<int>(question)];
}

inline std::string_view word_for(std::optional<colour> wanted) {
  if (!wanted) return "set";
  return std::array{"white", "black", "grey", "invalid", "unavailable"}[static_cast<int>(*wanted)];
}

}  // namespace fencepost::inspect
