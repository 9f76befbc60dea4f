// Memory orders as a lattice: relaxed, then acquire and release side by side, acq_rel, seq_cst.
#pragma once

#include <atomic>
#include <map>
#include <vector>

#include <fencepost/result.hpp>

namespace fencepost::audit {

// The order that each of these sites is to run with.
using order_changes = std::map<site_key, std::memory_order>;

bool is_weaker(std::memory_order order, std::memory_order than);

// The orders that are legal for this access, each before those that are stronger.
std::vector<std::memory_order> legal_orders(access_kind access);

// The legal orders directly below this one.
std::vector<std::memory_order> steps_down(std::memory_order order, access_kind access);

}  // namespace fencepost::audit
