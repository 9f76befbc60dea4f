#include "exact/overwritten_stores.hpp"

#include <algorithm>

#include "runtime/arena.hpp"
#include "runtime/facts.hpp"
#include "runtime/sites.hpp"

namespace fencepost::detail::exact {
namespace {

std::string fact_about(fact_kind kind, const event& cas) {
  return fact_of(kind) + cas.success_site->own_name;
}

bool has_unordered_reader(const event& store) {
  return std::ranges::any_of(store.loc->co, [&](const event* write) {
    for (const event* read = write->readers; read != nullptr; read = read->next_reader) {
      if (!happens_before(store, *read) && !happens_before(*read, store)) return true;
    }
    return false;
  });
}

}  // namespace

overwritten_stores::overwritten_stores(search_context& context) : context_(context) {
  const std::set<std::string>& facts = context.search.facts;
  for (const std::string& fact : facts) {
    if (!is_of_kind(fact, fact_kind::unread_store)) continue;
    const std::string name = fact.substr(1);
    if (!facts.contains(fact_of(fact_kind::read_store) + name)) trusted_.insert(name);
  }
}

bool overwritten_stores::is_trusted(const event& cas) const {
  return cas.success_site != nullptr && trusted_.contains(cas.success_site->own_name);
}

bool overwritten_stores::are_unread_before(const event& cas) {
  const ordinary_heap scope;
  if (is_trusted(cas)) return true;
  if (context_.may_learn_reductions()) context_.learn(fact_about(fact_kind::unread_store, cas));
  return false;
}

void overwritten_stores::check(const graph& ran) {
  if (trusted_.empty()) return;
  for (const event& cas : ran) {
    if (!cas.is_atomic_read() || !cas.access.compares()) continue;
    const event& store = *cas.prev;
    if (store.op == operation::store && has_unordered_reader(store) && is_trusted(cas)) {
      context_.learn(fact_about(fact_kind::read_store, cas));
    }
  }
}

}  // namespace fencepost::detail::exact
