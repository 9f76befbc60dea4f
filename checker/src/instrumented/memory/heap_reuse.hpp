// Lets an allocation return the address of a freed block, so that ABA through malloc can be seen.
//
// That is a spurious event, as .spurious counts them. It is offered only while several threads run,
// for a block of the same size whose address has been in an atomic. Each such free publishes its
// block in a word of its own, and the allocation that takes it from there synchronises with it.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <utility>

#include "exact/execution.hpp"
#include "instrumented/memory/value_table.hpp"
#include "instrumented/program_facts.hpp"

namespace fencepost::detail::instrumented {

class heap_reuse {
 public:
  heap_reuse(exact::execution& run, program_facts& facts, const value_table& values,
             bool is_offered)
      : execution_(run), facts_(facts), values_(values), is_offered_(is_offered) {}

  void begin_run() {
    const ordinary_heap scope;
    frees_.clear();
  }
  // A freed block for this allocation, or null.
  void* take(std::size_t size, std::size_t alignment, place where);
  void freed(const void* block, std::size_t size, place where);

 private:
  const void* word_for(const freed_block& freed);
  bool has_been_in_atomic(platform::address_range block) const;

  exact::execution& execution_;
  program_facts& facts_;
  const value_table& values_;
  bool is_offered_;
  std::map<std::pair<std::size_t, int>, int> frees_;  // of this run, by size and thread
  std::set<std::size_t> allocated_sizes_;             // of any run
  std::set<freed_block> were_in_atomics_;
  std::set<freed_block> words_;
};

}  // namespace fencepost::detail::instrumented
