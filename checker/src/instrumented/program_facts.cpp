#include "instrumented/program_facts.hpp"

#include <algorithm>

#include "platform/loaded_objects.hpp"
#include "runtime/addresses.hpp"
#include "runtime/facts.hpp"
#include "support/bytes.hpp"
#include "support/hash.hpp"

namespace fencepost::detail::instrumented {
namespace {

// A library lies somewhere else in each process, so a fact has a hash of its name and an offset.
std::uint32_t number_of_object(const platform::loaded_object& object) {
  std::uint64_t hash = 0;
  for (const char each : object.file_name()) hash = hash_with(hash, each);
  return hash & 0xfff'ffff;
}

std::string bytes_for_code(std::uintptr_t code) {
  std::string bytes;
  for (const platform::loaded_object& object : platform::loaded_objects()) {
    if (std::ranges::none_of(object.code, [&](auto range) { return range.holds(code); })) continue;
    put_number(bytes, number_of_object(object));
    put_number(bytes, code - object.bias);
  }
  return bytes;
}

std::uintptr_t take_code(std::string_view& bytes) {
  const std::uint64_t number = take_number(bytes);
  const std::uint64_t offset = take_number(bytes);
  for (const platform::loaded_object& object : platform::loaded_objects()) {
    if (number_of_object(object) == number) return object.bias + offset;
  }
  throw malformed_bytes();
}

}  // namespace

program_facts::program_facts(model_run& model)
    : model_(model), assumed_(assumptions::among(model.context().search.facts)) {
  for (const std::string& fact : model.context().search.facts) {
    try {
      if (!fact.empty()) read(fact);
    } catch (const malformed_bytes&) {
      // It is from a damaged token, whose steps will then not fit.
    }
  }
}

void program_facts::read(std::string_view fact) {
  const auto kind = static_cast<fact_kind>(fact.front());
  fact.remove_prefix(1);
  if (kind == fact_kind::membarrier) calls_membarrier_ = true;
  if (kind == fact_kind::second_filling) has_second_filling_ = true;
  if (kind == fact_kind::own_storage) watches_own_storage_ = true;
  if (kind == fact_kind::tries_mutexes) tries_mutexes_ = true;
  if (kind == fact_kind::no_bounded_spin) other_spins_.insert(take_code(fact));
  if (kind == fact_kind::promoted || kind == fact_kind::bounded_spin) {
    const std::uintptr_t code = take_code(fact);
    if (kind == fact_kind::promoted) promoted_.insert(2 * code + take_number(fact));
    if (kind == fact_kind::bounded_spin) bounded_spins_.emplace(code, take_address(fact));
  }
  if (kind == fact_kind::cut) {
    const std::uintptr_t word = take_address(fact);
    // No piece has more than four bytes.
    cuts_[word] |= static_cast<std::uint8_t>(0x11 | 1 << take_number_up_to(fact, 7));
  }
  if (kind == fact_kind::reusable) {
    const freed_block freed{take_number(fact), take_number_up_to(fact, max_threads),
                            take_number_up_to(fact, 255)};
    reusable_[freed.size].push_back(freed);
  }
}

void program_facts::learn(const std::string& fact) {
  if (!model_.is_speculating()) model_.context().learn(fact);
}

void program_facts::start_again() {
  model_.give_up("the model has changed: it does something that the recording did not prepare for");
  __builtin_unreachable();
}

void program_facts::learn_cuts_around(const void* address, std::size_t size) {
  const ordinary_heap scope;
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  const auto learn_cut = [&](std::uintptr_t at) {
    std::string fact = fact_of(fact_kind::cut);
    put_address(fact, at & ~std::uintptr_t{7});
    put_number(fact, at % 4 != 0 ? at % 8 : 0);
    learn(fact);
  };
  for (std::uintptr_t at = start; at < start + size; at += 8) learn_cut(at);
  if ((start + size) % 4 != 0) learn_cut(start + size);
  start_again();
}

void program_facts::learn_promoted(std::uintptr_t code, bool writes) {
  const ordinary_heap scope;
  learn(fact_of(fact_kind::promoted) + bytes_for_code(code) + (writes ? '\1' : '\0'));
}

std::optional<std::uint64_t> program_facts::bounded_spin_at(std::uintptr_t code) const {
  const auto found = bounded_spins_.find(code);
  return found != bounded_spins_.end() && !other_spins_.contains(code)
             ? std::optional(found->second)
             : std::nullopt;
}

bool program_facts::may_learn_reductions() const { return model_.context().may_learn_reductions(); }

void program_facts::learn_bounded_spin(std::uintptr_t code, std::uint64_t failing) {
  std::string fact = fact_of(fact_kind::bounded_spin) + bytes_for_code(code);
  put_address(fact, failing);
  learn(fact);
}

// Even from a value that is only tried: the trial cannot go on, and would show a false dependency.
void program_facts::learn_no_bounded_spin(std::uintptr_t code) {
  model_.context().learn(fact_of(fact_kind::no_bounded_spin) + bytes_for_code(code));
  start_again();
}

void program_facts::note_use_of_mutex(bool is_try) {
  (is_try ? has_tried_mutex_ : has_waited_with_mutex_) = true;
  if (tries_mutexes_ || !has_tried_mutex_ || !has_waited_with_mutex_ || !may_learn_reductions())
    return;
  const ordinary_heap scope;
  learn(fact_of(fact_kind::tries_mutexes));
}

void program_facts::require_watching_own_storage() {
  if (watches_own_storage() || model_.is_speculating() || model_.context().search.schedule) return;
  const ordinary_heap scope;
  learn(fact_of(fact_kind::own_storage));
  start_again();
}

void program_facts::learn_membarrier() {
  const ordinary_heap scope;
  learn(fact_of(fact_kind::membarrier));
  start_again();
}

void program_facts::learn_second_filling() {
  const ordinary_heap scope;
  learn(fact_of(fact_kind::second_filling));
  start_again();
}

void program_facts::learn_reusable(const freed_block& freed) {
  const ordinary_heap scope;
  std::string fact = fact_of(fact_kind::reusable);
  put_number(fact, freed.size);
  put_number(fact, freed.thread);
  put_number(fact, freed.ordinal);
  learn(fact);
}

}  // namespace fencepost::detail::instrumented
