// Finds the location at an address.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "graph/event.hpp"

namespace fencepost::detail::exact {

// An object whose construction the engine was not told of, as memory shows it now.
struct object_in_memory {
  value_kind kind;
  std::size_t size = 0;                    // of an atomic
  std::optional<std::uint64_t> value{};    // likewise
  std::uint64_t mask = ~std::uint64_t{0};  // the bits of its value that memory holds
};

class location_table {
 public:
  // A location that nothing in the graph uses takes its initial value from memory.
  location& locate(const void* address, value_type type);
  // An address has a location, an incarnation, for each time that it is set up afresh. This is its
  // latest, or a new one if that is another kind of object or does not end in the value seen.
  location& locate(const void* address, const object_in_memory& seen);

  // For a graph that only grows, so that an address which is set up again and again costs no more
  // each time.
  void skip_old_incarnations(bool skips) {
    growth_ = skips ? (growth_ | 1) : (growth_ + 1) & ~std::uint64_t{1};
  }

  // Whether a later incarnation has taken its place. An address's first one never counts.
  bool is_superseded(const location& loc);
  // For an address's first incarnation: frees those in between that have lost all their events.
  void free_unused_after(location& loc);

  // Calls visit(location) for the first incarnation of each address in the range.
  template <class Visitor>
  void for_each_within(const void* start, std::size_t size, Visitor visit) const {
    const void* const end = static_cast<const std::byte*>(start) + size;
    for (auto each = all_.lower_bound(start); each != all_.end() && each->first < end; ++each) {
      visit(static_cast<const location&>(each->second));
    }
  }

 private:
  struct incarnation : location {
    value_kind kind = value_kind::opaque;
    std::size_t size = 0;
    incarnation* next = nullptr;
    // Of the first: one that is in use, as long as growth_ has this value.
    incarnation* recent = nullptr;
    std::uint64_t recent_during = 0;
  };

  void set_up(location& loc, const void* address);
  incarnation& add(const void* address);
  incarnation& add_later(const void* address);
  incarnation& find(const void* address);

  std::array<incarnation*, 1024> recent_{};
  std::map<const void*, incarnation> all_;
  std::deque<incarnation> later_;
  incarnation* free_ = nullptr;  // a list of those
  std::uint64_t growth_ = 0;     // odd while old incarnations are skipped, and new each time
  std::uint32_t count_ = 0;
  vector_clock zero_;
};

}  // namespace fencepost::detail::exact
