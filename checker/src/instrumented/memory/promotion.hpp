// Decides which plain accesses become atomic ones, under what the user has assumed.
//
// Every access begins as plain. When two race in a way that an assumption covers, their places in
// the code are promoted, and the search starts again. To ignore the race would not do, since plain
// memory gives a read only one of the values that it could see.
//
//   --assume-x86          A volatile access, or one with no hook, that meets another such or an
//                         atomic becomes a machine access. It obeys consistency/x86_tso.hpp.
//   --tolerate-races-in   A read under that function, and a write that it meets, become relaxed.
//                         With every other access they still race as plain ones.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "instrumented/memory/shadow.hpp"
#include "instrumented/program_facts.hpp"

namespace fencepost::detail::instrumented {

class promotion {
 public:
  promotion(exact::execution& run, program_facts& facts) : execution_(run), facts_(facts) {}

  bool is_possible() const { return assumes_x86() || tolerates_races(); }
  bool assumes_x86() const { return facts_.assumed().x86; }
  bool tolerates_races() const { return !facts_.assumed().tolerated_functions.empty(); }
  bool is_machine(std::uint8_t kind) const {
    return assumes_x86() && (kind & (memory_access::unseen | memory_access::is_volatile)) != 0;
  }

  // The rest is for the current thread, inside a hook or a stop.
  bool is_under_tolerated_function();
  // Whether this access, which the code at that place is about to make, is promoted.
  bool applies(std::uintptr_t code, std::uint8_t kind);
  // Does not return if promoting either of them would end their race.
  void resolve(const memory_access& one, const memory_access& other);
  // For a machine access that is not promoted. A thread that polls one, and counts its turns, would
  // never let the writer run and race with it.
  void look_for_polling(const void* address, std::size_t size, std::uint8_t kind,
                        std::uintptr_t code);

  // The option that would give their race a meaning, in a sentence, or nothing.
  exact::race_advice advice_on(const memory_access& one, const memory_access& other) const;

 private:
  bool is_covered(const memory_access& one, const memory_access& other) const;

  exact::execution& execution_;
  program_facts& facts_;
  std::unordered_map<std::uintptr_t, bool> is_tolerated_;  // by return address
};

}  // namespace fencepost::detail::instrumented
