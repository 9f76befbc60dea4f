#include "runtime/sites.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runtime/names/wrappers.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail {
namespace {

constinit const named_site* last_declared = nullptr;

// Compilers treat consume as acquire, and so do the engines.
std::memory_order without_consume(std::memory_order order) {
  return order == std::memory_order_consume ? std::memory_order_acquire : order;
}

std::string name_of_site(const order_ref& written, const source_place& place, bool cas_failure) {
  if (written.named != nullptr) return written.named->name;
  const std::string line = place.file.empty()
                               ? fmt::format("code+{:#x}", offset_in_program(written.where.line))
                               : to_string(place);
  return cas_failure ? line + "/failure" : line;
}

}  // namespace

named_site::named_site(const char* site_name, std::memory_order site_order) noexcept
    : name(site_name), order(site_order), next(std::exchange(last_declared, this)) {}

std::vector<std::pair<std::string, std::memory_order>> declared_sites() {
  std::set<std::pair<std::string, std::memory_order>> found;
  for (const named_site* each = last_declared; each != nullptr; each = each->next) {
    found.emplace(each->name, without_consume(each->order));
  }
  return {found.begin(), found.end()};
}

std::string describe_illegal(const site& used) {
  return fmt::format("{} is not a legal order for {}", to_string(used.order),
                     used.key.access == access_kind::store ? "a store" : "a load or a failed CAS");
}

std::memory_order failure_order_of(std::memory_order success) {
  if (success == std::memory_order_acq_rel) return std::memory_order_acquire;
  return success == std::memory_order_release ? std::memory_order_relaxed : success;
}

site_table::site_table(const std::map<site_key, std::memory_order>& overrides, bool is_surveyed)
    : overrides_(overrides), tells_callers_apart_(is_surveyed || !overrides.empty()) {}

site site_table::with_override(site made) const {
  if (const auto found = overrides_.find(made.key); found != overrides_.end()) {
    made.order = without_consume(found->second);
  }
  made.legal = is_legal(made.order, made.key.access);
  return made;
}

// An override of the wrapper's own line applies to each caller that has none.
site& site_table::site_of_caller(site& wrapper) {
  const source_place* const caller = names::caller_of_wrapper();
  for (const auto& [known, found] : *wrapper.callers) {
    if (known == caller) return *found;
  }
  site made = wrapper;
  made.callers.reset();
  if (caller != nullptr) {
    made.key.name.insert(std::min(made.key.name.find("/failure"), made.key.name.size()),
                         '@' + to_string(*caller));
    made.use.place = *caller;
  }
  site& found = sites_.try_emplace(made.key, with_override(made)).first->second;
  wrapper.callers->emplace_back(caller, &found);
  return found;
}

site& site_table::look_up(const probe& wanted, const order_ref& written, access_kind access,
                          bool cas_failure) {
  site*& found = known_[wanted];
  if (found != nullptr) return *found;
  const source_place place = describe(written.where);
  const site_key key{name_of_site(written, place, cas_failure), access,
                     without_consume(written.order)};
  if (written.origin != order_origin::written) {
    return *(
        found = &implied_.emplace_back(site{key, key.order, true, {false, place}, written.origin}));
  }
  site fresh = with_override({key, key.order, true, {written.named != nullptr, place}});
  if (tells_callers_apart_ && written.named == nullptr && !place.file.empty() &&
      !is_library_file(place.file) && names::caller_of_wrapper() != nullptr) {
    fresh.callers.emplace();
  }
  found = &(fresh.callers ? wrappers_ : sites_).try_emplace(key, fresh).first->second;
  return *found;
}

}  // namespace fencepost::detail
