// The kinds of result::facts. A fact is one of these bytes and then its data, and replay tokens and
// shards store them.
#pragma once

#include <string>

namespace fencepost::detail {

enum class fact_kind : char {
  // runtime/assumptions.hpp
  x86 = 'x',
  tolerated_function = 't',
  // instrumented/program_facts.hpp
  cut = 'c',
  membarrier = 'm',
  second_filling = 'f',
  reusable = 'r',
  promoted = 'p',
  own_storage = 'o',
  bounded_spin = 'b',
  no_bounded_spin = 'B',
  tries_mutexes = 'T',
  // exact/endless_loops.hpp
  endless_loop = 'e',
  finite_loop = 'E',
  // exact/overwritten_stores.hpp
  unread_store = 'u',
  read_store = 'U',
  // exact/inferred_symmetry.hpp
  symmetric = 's',
  asymmetric = 'S',
};

inline std::string fact_of(fact_kind kind) { return {static_cast<char>(kind)}; }

inline bool is_of_kind(const std::string& fact, fact_kind kind) {
  return fact.starts_with(static_cast<char>(kind));
}

// It decides which executions are searched, and not what any of them is, so a token needs none.
inline bool only_guides_search(const std::string& fact) {
  return is_of_kind(fact, fact_kind::symmetric) || is_of_kind(fact, fact_kind::asymmetric) ||
         is_of_kind(fact, fact_kind::tries_mutexes) || is_of_kind(fact, fact_kind::unread_store) ||
         is_of_kind(fact, fact_kind::read_store);
}

// It lets a search, but not a sample, take turns of a loop without steps.
inline bool shortens_loops(const std::string& fact) {
  return is_of_kind(fact, fact_kind::bounded_spin) || is_of_kind(fact, fact_kind::endless_loop);
}

}  // namespace fencepost::detail
