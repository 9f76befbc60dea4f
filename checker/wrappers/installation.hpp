// Where Fencepost's headers and libraries are.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "platform/process.hpp"
#include "settings.hpp"
#include "words.hpp"

namespace fencepost::wrapper {

struct installation {
  // An installation is found from the wrapper's own place, so that it can be moved. In a build
  // tree, a file beside the wrapper lists the folders.
  installation() {
    const std::filesystem::path folder =
        std::filesystem::read_symlink(detail::platform::own_program_path).parent_path();
    if (std::ifstream listed(folder / "fencepost-wrappers.txt"); listed) {
      std::getline(listed, libraries);
      for (std::string line; std::getline(listed, line);) includes.push_back(line);
    } else {
      libraries = (folder / settings::library_folder).lexically_normal();
      includes = {(folder / settings::include_folder).lexically_normal()};
    }
  }

  std::string libraries;
  words includes;  // the first has the checker's
};

}  // namespace fencepost::wrapper
