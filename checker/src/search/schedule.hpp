// One execution as a list of turns, and as the bytes that a replay token holds.
//
// A schedule says nothing about the order in which the search met the execution, so it stays valid
// when the search changes. Its bytes are LEB128 numbers: the format (1), the thread that failed, a
// fingerprint of the operations, and then for each turn: a thread, how many operations it takes,
// and the distance and variant of the last of them. The others take their defaults.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "search/tree.hpp"

namespace fencepost::detail::exact {

struct schedule {
  struct turn {
    int thread;
    std::uint64_t operations;
    departure last;
  };

  int failed_thread = 0;
  std::uint32_t fingerprint = 0;
  std::vector<turn> turns{};
};

// `in_order` are the events of one run, in the order in which they ran.
schedule schedule_of(std::span<const event* const> in_order, int failed_thread);
std::uint32_t fingerprint_with(std::uint32_t hash, const event& step);

std::string encode(const schedule& plan);
// Nothing if the bytes are no schedule.
std::optional<schedule> decode_schedule(std::string_view bytes);

}  // namespace fencepost::detail::exact
