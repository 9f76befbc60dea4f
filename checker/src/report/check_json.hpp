// What check_json() prints, for those who add to it.
#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "report/check_report.hpp"

namespace fencepost::detail {

nlohmann::ordered_json check_document(const check_report& report);
// Bytes that are not UTF-8 become U+FFFD.
std::string dump_json(const nlohmann::ordered_json& value);

}  // namespace fencepost::detail
