#include "cycle.hpp"

#include "verify.hpp"

namespace collector {

cycle_leader::cycle_leader(runtime& shared, std::deque<mutator>& mutators)
    : shared_(shared), mutators_(mutators), own_(shared, role::collector) {
  while (workers_.size() < settings::workers) workers_.emplace_back(shared, role::collector);
}

void cycle_leader::collect() {
  const fencepost::clock::time_point start = fencepost::clock::now();

  // The flip makes every pointer bad. From here on, whoever loads one heals it, and mutators
  // log what they overwrite.
  shared_.pacer.begin_mark(free_bytes());
  pause("start marking", [&] { shared_.colours.start_mark(); });
  const std::uint64_t marked_colour = shared_.colours.good_mask();
  mark_roots();
  for (bool ended = false; !ended;) {
    trace_marked();
    pause("end marking", [&] { ended = try_end_mark(); });
  }

  // The flip makes every pointer bad again. Whoever loads one into a chosen page moves its object.
  // Slots that nobody loads stay stale until the next marking.
  const std::vector<page*> chosen = choose_pages();
  pause("start relocating", [&] {
    shared_.colours.start_relocate();
    shared_.heap.epochs().collect();
  });
  evacuate(chosen);

  // A real collector would do without this pause.
  std::uint64_t reachable = 0;
  pause("check", [&] {
    reachable = verify_heap(shared_, marked_colour);
    shared_.heap.epochs().collect();
    shared_.heap.uncommit_free_pages();
  });
  shared_.counted.objects_checked.add(reachable);
  shared_.counted.cycles.add(1);
  own_.record(&journal::cycle, start, shared_.counted.cycles.total(), reachable, free_bytes());
}

}  // namespace collector
