// Replay tokens. docs/command-line.md gives the format.
#pragma once

#include <atomic>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fencepost/result.hpp>

namespace fencepost::detail {

struct replay_request {
  fencepost::engine engine = engine::rc11;
  std::string model{};
  std::map<site_key, std::memory_order> overrides{};
  std::string schedule{};

  bool operator==(const replay_request&) const = default;
};

struct bad_token : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One word of letters, digits, '-' and '_'.
std::string encode_token(const replay_request& request);

// Throws bad_token, which says what is wrong with it.
replay_request decode_token(std::string_view token);

}  // namespace fencepost::detail
