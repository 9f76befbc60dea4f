#include "instrumented/memory/promotion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "instrumented/front_end.hpp"
#include "instrumented/memory/copy_small.hpp"
#include "platform/stack.hpp"
#include "runtime/symbols.hpp"
#include "support/shell_words.hpp"

namespace fencepost::detail::instrumented {

bool promotion::is_under_tolerated_function() {
  if (!tolerates_races()) return false;
  const ordinary_heap scope;
  const auto is_tolerated = [&](std::uintptr_t code) {
    const auto [known, is_new] = is_tolerated_.try_emplace(code);
    if (is_new) {
      known->second =
          std::ranges::any_of(facts_.assumed().tolerated_functions,
                              [&](const std::string& name) { return is_in_function(code, name); });
    }
    return known->second;
  };
  const thread_state& me = this_thread();
  return platform::find_return_address(me.entry().frame, me.stack_top, is_tolerated).has_value();
}

bool promotion::applies(std::uintptr_t code, std::uint8_t kind) {
  const bool writes = (kind & memory_access::writes) != 0;
  if (execution_.unjoined() == 0 || !facts_.is_promoted(code, writes)) return false;
  return writes || is_machine(kind) || is_under_tolerated_function();
}

bool promotion::is_covered(const memory_access& one, const memory_access& other) const {
  const auto is_indivisible = [&](const memory_access& access) {
    return is_machine(access.kind) ||
           (access.has(memory_access::atomic) && !access.has(memory_access::still_plain));
  };
  return (is_indivisible(one) && is_indivisible(other)) ||
         ((one.kind | other.kind) & memory_access::tolerated) != 0;
}

void promotion::resolve(const memory_access& one, const memory_access& other) {
  if (!is_covered(one, other)) return;
  bool has_learnt = false;
  for (const memory_access* each : {&one, &other}) {
    const bool writes = each->has(memory_access::writes);
    // A library function other than memcpy() stays plain even where its call is promoted.
    if (each->has(memory_access::atomic) || facts_.is_promoted(each->code, writes)) continue;
    facts_.learn_promoted(each->code, writes);
    has_learnt = true;
  }
  if (has_learnt) facts_.start_again();
}

void promotion::look_for_polling(const void* address, std::size_t size, std::uint8_t kind,
                                 std::uintptr_t code) {
  constexpr std::uint32_t patience = 20'000;
  constexpr std::uint32_t turn = 251;  // a prime, so that each access of a loop gets its turn
  polling_watch& watch = this_thread().polling;
  if (watch.count_access(execution_.steps_taken()) < patience ||
      (kind & memory_access::writes) != 0 || size > 8 || execution_.unjoined() == 0) {
    return;
  }
  polling_watch::read made{code, address, 0};
  copy_small(&made.value, address, size);
  if (made == watch.suspect) {
    facts_.learn_promoted(code, false);
    facts_.start_again();
  }
  if (watch.accesses % turn == 0) watch.suspect = made;
}

exact::race_advice promotion::advice_on(const memory_access& one,
                                        const memory_access& other) const {
  const auto is_meant = [](const memory_access& access) {
    return access.has(memory_access::is_volatile | memory_access::atomic);
  };
  if (!assumes_x86() && is_meant(one) && is_meant(other) &&
      ((one.kind | other.kind) & memory_access::is_volatile) != 0) {
    return {
        "volatile does not make an access atomic in C++; --assume-x86 gives it the meaning that "
        "it has on x86-64"};
  }
  const memory_access& read = one.has(memory_access::writes) ? other : one;
  if (!is_unmodified_program || read.has(memory_access::writes | memory_access::tolerated)) {
    return {};
  }
  const std::string function = function_holding(read.code);
  return {fmt::format("if the read races on purpose, and a bad value is discarded, declare that "
                      "with --tolerate-races-in {}",
                      function.empty() ? "FUNCTION" : shell_word(function)),
          true};
}

}  // namespace fencepost::detail::instrumented
