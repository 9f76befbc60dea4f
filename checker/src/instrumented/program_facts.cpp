#include "instrumented/program_facts.hpp"

#include "platform/loaded_objects.hpp"
#include "runtime/addresses.hpp"
#include "support/bytes.hpp"
#include "support/hash.hpp"

namespace fencepost::detail::instrumented {
namespace {

// A fact is one of these and then LEB128 numbers. Replay tokens and shards store them.
// runtime/assumptions.cpp has two more.
enum class fact_kind : char {
  cut = 'c',
  membarrier = 'm',
  second_filling = 'f',
  reusable = 'r',
  promoted = 'p',
  own_storage = 'o'
};

std::string fact_of(fact_kind kind) { return {static_cast<char>(kind)}; }

// A library lies somewhere else in each process, so a fact has a hash of its name and an offset.
std::uint32_t number_of_object(const platform::loaded_object& object) {
  std::uint64_t hash = 0;
  for (const char each : object.file_name()) hash = hash_with(hash, each);
  return hash & 0xfff'ffff;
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
  if (kind == fact_kind::promoted) {
    const std::uint64_t number = take_number(fact);
    const std::uint64_t access = take_number(fact);
    for (const platform::loaded_object& object : platform::loaded_objects()) {
      if (number_of_object(object) == number) promoted_.insert(2 * object.bias + access);
    }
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
  for (const platform::loaded_object& object : platform::loaded_objects()) {
    if (std::ranges::none_of(object.code, [&](auto range) { return range.holds(code); })) continue;
    std::string fact = fact_of(fact_kind::promoted);
    put_number(fact, number_of_object(object));
    put_number(fact, 2 * (code - object.bias) + (writes ? 1 : 0));
    learn(fact);
  }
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
