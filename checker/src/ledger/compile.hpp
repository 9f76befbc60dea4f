// Makes a ledger's record out of results, leaving out all that depends on the machine.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fencepost/model.hpp>

#include "audit/audit.hpp"
#include "ledger/record.hpp"
#include "report/check_report.hpp"

namespace fencepost::ledger {

struct evidence {
  record recorded{};
  std::map<std::pair<std::string, std::string>, failure> counterexamples{};  // by site and order
  // Where the links to the source lead, by the anchor of the site or model.
  std::map<std::string, std::string> sources{};
};

struct addresses {
  std::filesystem::path directory{};  // of this ledger
  std::string of_fencepost_ledger{};  // or empty for this machine's copy
};

// `checked` has the results of `models` under both engines, those of rc11 with a survey. Every
// model must hold, and the audit must be complete.
evidence compile(const std::vector<model>& models, const detail::check_report& checked,
                 const audit::report& audited, const addresses& linked);

site_entry enter_site(const audit::audited_site& audited, const std::vector<model>& models);

}  // namespace fencepost::ledger
