// What the front end has to know of a program before it searches it, and finds out by searching it.
//
// Each fact changes which operations the program's code becomes. So a search uses only the facts
// that it began with, and starts again when it has learnt a new one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "runtime/assumptions.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail::instrumented {

// A thread's nth free of a block of this size, while other threads run.
struct freed_block {
  std::size_t size;
  int thread;
  int ordinal;

  auto operator<=>(const freed_block&) const = default;
};

class program_facts {
 public:
  explicit program_facts(model_run& model);

  const assumptions& assumed() const { return assumed_; }
  // The thread does not go on, since the next search will have to repeat what it was doing.
  [[noreturn]] void start_again();

  // Of the reads or the writes that the code at a place makes. See memory/promotion.hpp.
  bool is_promoted(std::uintptr_t code, bool writes) const {
    return promoted_.contains(2 * code + (writes ? 1 : 0));
  }
  void learn_promoted(std::uintptr_t code, bool writes);

  // Code without hooks that uses another thread's stack suggests that the owner has such code too.
  bool watches_own_storage() const { return watches_own_storage_ || assumed_.x86; }
  void require_watching_own_storage();

  // For reductions/bounded_spins.hpp: a value on which the read at this place fails and goes round.
  bool may_learn_reductions() const;
  bool has_bounded_spins() const { return !bounded_spins_.empty(); }
  std::optional<std::uint64_t> bounded_spin_at(std::uintptr_t code) const;
  bool has_judged_spin_at(std::uintptr_t code) const { return bounded_spins_.contains(code); }
  void learn_bounded_spin(std::uintptr_t code, std::uint64_t failing);
  [[noreturn]] void learn_no_bounded_spin(std::uintptr_t code);

  // A failed try shows that another thread held the mutex, even if it only looked and waited.
  bool may_try_mutexes() const { return tries_mutexes_ || !may_learn_reductions(); }
  void note_use_of_mutex(bool is_try);

  // An 8-byte word on which atomics of different sizes meet is cut into pieces. Bit i is set if one
  // begins at byte i, and none is if the word is whole.
  bool has_cut_words() const { return !cuts_.empty(); }
  std::uint8_t cuts_of(std::uintptr_t word) const {
    const auto found = cuts_.find(word);
    return found != cuts_.end() ? found->second : 0;
  }
  [[noreturn]] void learn_cuts_around(const void* address, std::size_t size);

  bool calls_membarrier() const { return calls_membarrier_; }
  [[noreturn]] void learn_membarrier();

  // A read that sees the byte with which new blocks are filled may do so by chance. One that sees
  // the second such byte too does not.
  bool has_second_filling() const { return has_second_filling_; }
  [[noreturn]] void learn_second_filling();

  // The frees whose blocks an allocation of this size may be given, or null.
  const std::vector<freed_block>* reusable(std::size_t size) const {
    const auto found = reusable_.find(size);
    return found != reusable_.end() ? &found->second : nullptr;
  }
  void learn_reusable(const freed_block& freed);

 private:
  void read(std::string_view fact);
  void learn(const std::string& fact);

  model_run& model_;
  assumptions assumed_;
  std::unordered_set<std::uintptr_t> promoted_;
  bool watches_own_storage_ = false;
  std::map<std::uintptr_t, std::uint64_t> bounded_spins_;
  std::unordered_set<std::uintptr_t> other_spins_;
  bool tries_mutexes_ = false;
  bool has_tried_mutex_ = false;
  bool has_waited_with_mutex_ = false;
  std::map<std::uintptr_t, std::uint8_t> cuts_;
  bool calls_membarrier_ = false;
  bool has_second_filling_ = false;
  std::map<std::size_t, std::vector<freed_block>> reusable_;
};

}  // namespace fencepost::detail::instrumented
