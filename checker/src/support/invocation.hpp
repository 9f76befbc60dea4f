// How this program was started, so that a message can suggest a command that works when pasted.
#pragma once

#include <string>
#include <vector>

namespace fencepost::detail {

struct invocation {
  // Those of a program that takes the checker's command from FENCEPOST_ARGS, with its name first.
  // Empty for any other program.
  std::vector<std::string> own_words;
  // The options that changed the models' bounds, each after a space.
  std::string bounds;
};

inline invocation& this_invocation() {
  static auto& only = *new invocation();
  return only;
}

}  // namespace fencepost::detail
