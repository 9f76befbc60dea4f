// A CAS loop whose every turn first makes a relaxed store, as a push does to an atomic link.
//
// A failed turn of it can be cut out like any other, provided that no thread ever reads the store
// which the next turn overwrites. No thread can if every read of that location by another thread is
// ordered with the store by happens-before. So the search takes that for granted, and tests it in
// each execution. If it is ever false, the search starts again and keeps those turns.
#pragma once

#include <set>
#include <string>

#include "graph/graph.hpp"
#include "runtime/search_context.hpp"

namespace fencepost::detail::exact {

class overwritten_stores {
 public:
  explicit overwritten_stores(search_context& context);

  // Whether that is taken for granted of the stores before this CAS. If nothing is known, the
  // search starts again with it.
  bool are_unread_before(const event& cas);
  void check(const graph& ran);

 private:
  bool is_trusted(const event& cas) const;

  search_context& context_;
  std::set<std::string> trusted_;  // by the name of the CAS's site
};

}  // namespace fencepost::detail::exact
