// The sites of a program, gathered from the surveys of its models.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "audit/trials.hpp"

namespace fencepost::audit {

struct site {
  // The key's name. If other sites share that, "/store" or "/store/release" follows it.
  std::string name{};
  site_key key{};
  bool passed = false;  // some operation was given it; otherwise key.access and place are unknown
  bool named = true;
  source_place place{};
  bool in_parallel = false;
  std::map<std::string, std::uint64_t> executions{};  // by model, for those that applied it
  std::set<std::string> releases_to{};                // names of sites
  std::set<std::string> acquires_from{};
};

// The name and order of each order<> in a program.
using declarations = std::vector<std::pair<std::string, std::memory_order>>;

// The sites that these models were given and those that are only declared, sorted by name. Names
// are distinct.
std::vector<site> catalogue(const std::vector<surveyed_model>& models,
                            const declarations& declared);

}  // namespace fencepost::audit
