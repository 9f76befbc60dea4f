#include "audit/orders.hpp"

#include <algorithm>
#include <array>

namespace fencepost::audit {
namespace {

constexpr std::array ascending_orders{std::memory_order_relaxed, std::memory_order_acquire,
                                      std::memory_order_release, std::memory_order_acq_rel,
                                      std::memory_order_seq_cst};

int height_of(std::memory_order order) {
  if (order == std::memory_order_relaxed) return 0;
  if (order == std::memory_order_acq_rel) return 2;
  return order == std::memory_order_seq_cst ? 3 : 1;
}

}  // namespace

bool is_weaker(std::memory_order order, std::memory_order than) {
  return height_of(order) < height_of(than);
}

std::vector<std::memory_order> legal_orders(access_kind access) {
  std::vector<std::memory_order> legal(ascending_orders.begin(), ascending_orders.end());
  std::erase_if(legal, [&](std::memory_order order) { return !is_legal(order, access); });
  return legal;
}

std::vector<std::memory_order> steps_down(std::memory_order order, access_kind access) {
  std::vector<std::memory_order> below = legal_orders(access);
  std::erase_if(below, [&](std::memory_order each) { return !is_weaker(each, order); });
  if (below.empty()) return below;
  const std::memory_order highest = below.back();
  std::erase_if(below, [&](std::memory_order each) { return is_weaker(each, highest); });
  return below;
}

}  // namespace fencepost::audit
