// The sites of Fencepost's primitives that its own ledger proves. A user's models reach only some
// of them, and need few of their orders, so the audit takes those from the ledger.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "audit/catalogue.hpp"

namespace fencepost::audit {

struct proved_site {
  std::string_view name;
  std::string_view order;
  std::string_view header;  // as it is included
  std::string_view link;    // within that ledger
};

// Nothing in the program that makes that ledger.
std::optional<proved_site> proof_of(const site& audited);

// Where this machine has that ledger: beside the header of any of those sites that has a place.
std::filesystem::path directory_of_proofs(const source_place& in_header);

}  // namespace fencepost::audit
