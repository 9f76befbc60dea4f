// Audits and advice as text and JSON. Nothing here prints.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <fencepost/report.hpp>

#include "audit/advice.hpp"
#include "audit/audit.hpp"

namespace fencepost::audit {

// Why the site has its status, in a line that holds the user's text as it is.
std::string evidence_of(const audited_site& audited);

// Its place, models and partners, and each weakening with its counterexample.
std::string site_text(const audited_site& audited, const report_options& options);

// A row for each site.
std::string site_table(const report& audited);
// The models that do not hold as written, with their counterexamples.
std::string unsettled_models_text(const report& audited, const report_options& options);
// A paragraph for each site that someone should look at. A command that it suggests ends with
// `same_options`.
std::string site_findings(const report& audited, std::string_view same_options);
// A line that names their memory model, or nothing if none was searched.
std::string memory_model_line(const std::vector<surveyed_model>& models);
// The counts by status, and the conclusion.
std::string summary_text(const report& audited);

std::string suggestion_text(const advice& suggested, const report& audited);
std::string repair_text(const repair_report& found, const report_options& options);

std::string to_json(const report& audited, const std::optional<advice>& suggested);
std::string to_json(const repair_report& found);

}  // namespace fencepost::audit
