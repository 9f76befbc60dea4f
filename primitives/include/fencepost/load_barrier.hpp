// Self-healing load barriers for slots that hold coloured pointers.
//
// A load tests the pointer's colour. If the colour is bad, the caller's slow path marks, remaps or
// relocates the object, and the barrier writes the result back, so that later loads pass.
//
//   Barrier             Passes null and                   Heals to
//   load_weak()         Remapped, and all that follows    Remapped
//   load_finalizable()  Finalizable with the good colour  Finalizable with the good colour
//   load()              the good colour                   the good colour
//
// Any threads may call anything at once, but no call may overlap a flip of the colour_state, and a
// pointer that is kept across a flip must go through a slot again.
//
//  - Healing never overwrites a store(), never weakens a colour, and never writes null.
//  - What a thread did before a store(), or before its slow path returned, happens before whatever
//    follows a load that passes on that value. Nothing rests on address dependencies.
//  - A thread whose slow path ran gets that path's result, so the path itself must make the object
//    visible, as forwarding_table does. Racing slow paths must agree.
//
// Marked colours repeat every second cycle, so each marking must load() every reachable slot.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <type_traits>

#include <fencepost/colour_state.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/sync.hpp>

namespace fencepost {

// Takes the pointer that failed the test, and returns its object's present offset, or std::nullopt
// if the object is dead. If it throws, the slot stays as it was. An offset too wide for a pointer
// makes the barrier throw std::out_of_range.
template <class Function>
concept barrier_slow_path =
    std::is_invocable_r_v<std::optional<std::uint64_t>, Function&, coloured_pointer>;

}  // namespace fencepost

namespace fencepost::inline FENCEPOST_BUILD {

using reference_slot = atomic<coloured_pointer>;

class load_barrier {
 public:
  // The state must outlive the barrier.
  explicit load_barrier(const colour_state& colours) noexcept : colours_(&colours) {}

  // Returns null or a good pointer.
  coloured_pointer load(reference_slot& slot, barrier_slow_path auto&& slow_path) const {
    return pass(slot, colours_->bad_mask(), colours_->good_mask(), slow_path);
  }

  // For a load that must not keep the object alive: its slow path should not mark. The result is
  // null or Remapped, so that store() refuses it while marks matter.
  coloured_pointer load_weak(reference_slot& slot, barrier_slow_path auto&& slow_path) const {
    const std::uint64_t remapped = colours_->remapped_mask();
    const coloured_pointer passed = pass(slot, colours_->weak_bad_mask(), remapped, slow_path);
    return passed == 0 ? 0 : colours_->offset_of(passed) | remapped;
  }

  // For a marker that traces from a finalizer. A later load() of the slot still takes its slow
  // path, to mark strongly. Throws std::logic_error outside the mark phase.
  coloured_pointer load_finalizable(reference_slot& slot,
                                    barrier_slow_path auto&& slow_path) const {
    if (colours_->phase() != collector_phase::mark) {
      detail::fail<std::logic_error>("load barrier: load_finalizable needs phase mark");
    }
    const std::uint64_t finalizable = colours_->finalizable_mask();
    return pass(slot, colours_->bad_mask() & ~finalizable, colours_->good_mask() | finalizable,
                slow_path);
  }

  // Throws std::invalid_argument unless the pointer is null or good. A healer takes any other
  // colour for a weaker form of the pointer that it loaded, and would overwrite it.
  void store(reference_slot& slot, coloured_pointer pointer) const {
    if (pointer != 0 && (pointer & ~colours_->offset_mask()) != colours_->good_mask()) {
      detail::fail<std::invalid_argument>(
          "load barrier: only null or a good pointer may be stored");
    }
    // Releases the object to "barrier.load".
    slot.store(pointer, order<"barrier.store", std::memory_order_release>);
  }

 private:
  template <class SlowPath>
  coloured_pointer pass(reference_slot& slot, std::uint64_t bad, std::uint64_t colour,
                        SlowPath& slow_path) const {
    // Acquires the object from "barrier.store", or its copy from "barrier.heal".
    const coloured_pointer loaded = slot.load(order<"barrier.load", std::memory_order_acquire>);
    if ((loaded & bad) == 0) [[likely]] {
      return loaded;
    }
    return repair(slot, loaded, bad, colour, slow_path);
  }

  template <class SlowPath>
  [[gnu::noinline]] coloured_pointer repair(reference_slot& slot, coloured_pointer loaded,
                                            std::uint64_t bad, std::uint64_t colour,
                                            SlowPath& slow_path) const {
    const std::optional<std::uint64_t> offset = slow_path(coloured_pointer{loaded});
    if (!offset) return 0;
    const coloured_pointer healed = colours_->offset_of(colours_->good(*offset)) | colour;
    heal(slot, loaded, healed, bad);
    return healed;
  }

  static void heal(reference_slot& slot, coloured_pointer seen, coloured_pointer healed,
                   std::uint64_t bad) noexcept {
    // Releases the slow path's work to "barrier.load". After a failure only the colour is used: one
    // that passes is a store or an equal heal, and one that does not is a weaker barrier's heal.
    while (!slot.compare_exchange_weak(seen, healed,
                                       order<"barrier.heal", std::memory_order_release>) &&
           (seen & bad) != 0) {
    }
  }

  const colour_state* colours_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
