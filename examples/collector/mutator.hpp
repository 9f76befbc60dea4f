// The program that the collector serves: it builds and rewires a graph at random.
//
// Objects stand in levels. Roots point to the top one, each level's fields to the next one down,
// and the objects of level 0 come in pairs that point to each other. So the graph has sharing and
// cycles, yet its size is bounded. A mutator reads and links to anybody's objects, but changes only
// its own, which lets every field say which object it should lead to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <stop_token>

#include "heap_access.hpp"

namespace collector {

inline constexpr int top_level = 3;

constexpr std::size_t most_bytes_under_a_root() {
  std::size_t bytes = 2 * identity::of(0, 0, 1, identity::most_payload).bytes();
  for (int level = 1; level <= top_level; ++level) {
    bytes = largest_object + identity::most_fields * bytes;
  }
  return bytes;
}

class mutator {
 public:
  mutator(runtime& shared, std::size_t number);

  void run(const std::stop_token& stop);

  // For the collector, during a pause.
  void flush_logs() { access_.flush_logs(); }

 private:
  template <class Wait>
  void outside(Wait&& wait);
  void step();
  std::optional<object> find(int level);
  object build(int level);
  object allocate(std::size_t fields);
  bool make_room();

  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  field any_field(const object& holder) { return holder.field_at(below(holder.id().fields())); }
  field own_root(root_table& table);

  runtime& shared_;
  const std::size_t number_;
  heap_access access_;
  page_cursor fresh_;
  std::mt19937_64 random_;
  std::uint64_t serial_ = 0;
};

}  // namespace collector
