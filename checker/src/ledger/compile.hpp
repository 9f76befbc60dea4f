// Makes a ledger's record out of results, leaving out all that depends on the machine.
#pragma once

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
};

// `checked` has the results of `models` under both engines, those of rc11 with a survey. Every
// model must hold, and the audit must be complete.
evidence compile(const std::vector<model>& models, const detail::check_report& checked,
                 const audit::report& audited);

// Where a ledger of these models has the site: "stack.md#site-stack.pop_all".
std::string link_to(const audit::site& cited, const std::vector<model>& models);

}  // namespace fencepost::ledger
