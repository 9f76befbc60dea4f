// One execution as a list of turns, and as the bytes that a replay token holds.
//
// A schedule says nothing about the order in which the search met the execution, so it stays valid
// when the search changes. Its bytes are LEB128 numbers: the format, the thread that failed, a
// fingerprint of the operations, and then for each turn: a thread, how many operations it takes,
// and the distance and variant of the last of them. The others take their defaults.
//
// Format 1 is of an execution under rc11. After its number, format 2 has the name of the memory
// model, the execution's core if it has one, and a counted list of facts. The turns follow the
// core. There, if threads besides thread 0 spawn, a spawn's distance is the set of its children,
// from thread 1.
//
// Format 3 is of a sample that is too long for that. It begins as format 2, with no core. In place
// of turns it has the sample's seed, its expected steps and its steps. It stays valid only for as
// long as search/samples/ makes the same choices from a seed.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "search/samples/record.hpp"
#include "search/tree.hpp"

namespace fencepost::detail::exact {

struct schedule {
  struct turn {
    int thread;
    std::uint64_t operations;
    departure last;
  };

  fencepost::memory_model memory_model = memory_model::rc11;
  std::string core{};             // see cycles/encoding.hpp
  std::set<std::string> facts{};  // see result::facts
  bool numbers_children = false;
  int failed_thread = 0;
  std::uint32_t fingerprint = 0;
  std::vector<turn> turns{};
  std::optional<sample_record> sample{};  // in place of the last two
};

// Adds the turns of one run's events, given in the order in which they ran, but for frozen ones.
void add_turns(schedule& plan, const graph& searched, std::span<const event* const> in_order);
std::uint32_t fingerprint_with(std::uint32_t hash, const event& step);

std::string encode(const schedule& plan);
// Nothing if the bytes are no schedule.
std::optional<schedule> decode_schedule(std::string_view bytes);

}  // namespace fencepost::detail::exact
