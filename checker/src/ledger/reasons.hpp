// Why a site has its order, in one line of Markdown that can be pasted into a review.
#pragma once

#include <functional>
#include <string>

#include "ledger/record.hpp"

namespace fencepost::ledger {

// `cite` turns a model's name into Markdown.
std::string reason_for(const site_entry& site,
                       const std::function<std::string(const std::string&)>& cite);

}  // namespace fencepost::ledger
