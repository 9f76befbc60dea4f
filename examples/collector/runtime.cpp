#include "runtime.hpp"

#include <stdexcept>

#include "mutator.hpp"

namespace collector {
namespace {

const settings& validated(const settings& chosen) {
  if (chosen.heap_mb >= chosen.least_heap_mb()) return chosen;
  throw std::invalid_argument("with " + std::to_string(chosen.mutators) +
                              " threads, --heap-mb must be at least " +
                              std::to_string(chosen.least_heap_mb()));
}

}  // namespace

runtime::runtime(const settings& chosen)
    : options(validated(chosen)),
      heap(options.pages()),
      // What is reachable never exceeds a quarter of the heap, so memory cannot run out.
      roots(heap.bytes() / 4 / most_bytes_under_a_root()),
      weak_roots(roots.size()),
      colours({.offset_bits = fencepost::offset_bits_for(heap.bytes())}),
      pacer({.max_capacity = heap.bytes()}),
      // Small, so that even a short run publishes many.
      buffers({.capacity = 16, .epochs = &heap.epochs()}),
      overwritten(buffers,
                  {.on_completed =
                       [this](fencepost::buffer<std::uint64_t>& logged) {
                         logged.erase_if([this](std::uint64_t offset) { return is_live(offset); });
                       }}),
      checked(heap.object_starts().region()) {
  if (!options.recording.empty()) {
    events = std::make_unique<journal>(options.recording, options.threads());
  }
  exported.add_colour_state(colours);
  exported.add_global("cycles", counted.cycles);
  exported.add_global("bytes_moved", counted.bytes_moved);
  exported.add_constant("page_bytes", page_bytes);
  exported.add_bitmap("object_starts", heap.object_starts());
  exported.add_bitmap("checked", checked, "object_starts");
  exported.publish();
}

bool runtime::is_live(std::uint64_t offset) {
  const page& home = heap.page_of(offset);
  return !home.is_older_than(colours.cycle()) ||
         home.live.strength(colours.cycle(), home.index_of(offset)) !=
             fencepost::mark_strength::unmarked;
}

}  // namespace collector
