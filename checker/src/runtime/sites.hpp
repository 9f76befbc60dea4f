// Turns the orders that operations carry into sites, and applies overrides to them.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fencepost/checked/operation.hpp>
#include <fencepost/result.hpp>

namespace fencepost::detail {

// The name and order of every order<> in the program, run or not; sorted, without repeats.
std::vector<std::pair<std::string, std::memory_order>> declared_sites();

struct site {
  site_key key;
  std::memory_order order;  // as it is to run; consume has become acquire
  bool legal;
  site_use use;
  order_origin origin = order_origin::written;
  bool is_reached = false;         // other than on values that were only guessed
  std::uint64_t last_counted = 0;  // the execution that use.executions last counted
  // Of the line that has the operation. It differs from key.name only for a wrapper's caller.
  std::string own_name = key.name;
  // Of an unnamed site in a wrapper, if callers are told apart: the site of each that has called.
  std::optional<std::vector<std::pair<const source_place*, site*>>> callers{};
};

// What is wrong with a site whose order is not legal.
std::string describe_illegal(const site& used);

// The failure order that a CAS with a single order has.
std::memory_order failure_order_of(std::memory_order success);

class site_table {
 public:
  // Telling a wrapper's callers apart takes time, and matters only to those who change orders.
  site_table(const std::map<site_key, std::memory_order>& overrides, bool is_surveyed);

  // May allocate: call it inside an ordinary_heap.
  site& find(const order_ref& written, access_kind access, bool cas_failure = false) {
    const probe wanted{
        written.named != nullptr ? static_cast<const void*>(written.named) : written.where.file,
        written.where.line << 9 | static_cast<unsigned>(written.origin) << 7 |
            static_cast<unsigned>(written.order) << 4 | static_cast<unsigned>(access) << 1 |
            unsigned{cas_failure}};
    slot& cached = cache_[hash(wanted) % cache_.size()];
    if (cached.key != wanted) [[unlikely]] {
      cached = {wanted, &look_up(wanted, written, access, cas_failure)};
    }
    return cached.found->callers ? site_of_caller(*cached.found) : *cached.found;
  }

  // Those whose orders were written.
  const std::map<site_key, site>& all() const { return sites_; }

 private:
  using probe = std::pair<const void*, std::uintptr_t>;
  struct slot {
    probe key{nullptr, ~std::uintptr_t{0}};
    site* found = nullptr;
  };

  static std::size_t hash(const probe& key) {
    return (reinterpret_cast<std::uintptr_t>(key.first) + key.second) * 0x9e3779b97f4a7c15 >> 56;
  }
  site& look_up(const probe& wanted, const order_ref& written, access_kind access,
                bool cas_failure);
  site& site_of_caller(site& wrapper);
  site with_override(site made) const;

  const std::map<site_key, std::memory_order>& overrides_;
  bool tells_callers_apart_;
  std::array<slot, 256> cache_{};
  std::map<probe, site*> known_;
  std::map<site_key, site> sites_;
  std::deque<site> implied_;
  std::map<site_key, site> wrappers_;
};

}  // namespace fencepost::detail
