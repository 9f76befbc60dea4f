// What a check or an audit found, as the findings that the reports for CI systems render.
#pragma once

#include <vector>

#include <fencepost/model.hpp>
#include <fencepost/report.hpp>

#include "audit/audit.hpp"
#include "report/check_report.hpp"
#include "report/finding.hpp"

namespace fencepost::audit {

std::vector<detail::finding> findings_of(const detail::check_report& checked,
                                         const std::vector<model>& models,
                                         const report_options& options);
std::vector<detail::finding> findings_of(const report& audited, const report_options& options);

}  // namespace fencepost::audit
