// Marking. To trace an object is just to load its fields: the barrier's slow path does the rest.
#include <utility>

#include "cycle.hpp"

namespace collector {

void cycle_leader::mark_roots() {
  gang_.run([&](std::size_t worker) {
    for (std::size_t root = worker; root < shared_.roots.size(); root += workers_.size()) {
      workers_[worker].load(shared_.roots[root]);
    }
    workers_[worker].flush_marks();
  });
}

// In each round the workers divide the queued objects among them, and queue those that they find.
void cycle_leader::trace_marked() {
  while (shared_.mark_queue.entries() != 0) {
    fencepost::buffer_list<std::uint64_t> round = shared_.mark_queue.take_all();
    fencepost::claim_cursor<std::uint64_t> cursor(round.head());
    gang_.run([&](std::size_t worker) {
      while (const fencepost::buffer<std::uint64_t>* claimed = cursor.claim()) {
        std::uint64_t words = 0;
        claimed->for_each([&](std::uint64_t offset) {
          const object marked = shared_.heap.object_at(offset);
          for (std::size_t i = 0; i < marked.id().fields(); ++i) {
            workers_[worker].load(marked.field_at(i));
          }
          words += marked.id().words();
        });
        shared_.pacer.report_mark(words);
        shared_.pacer.notify_waiters();
      }
      workers_[worker].flush_marks();
    });
    own_.recycle(std::move(round));
  }
}

// In a pause. If the mutators have marked objects of their own, tracing goes on concurrently.
bool cycle_leader::try_end_mark() {
  for (mutator& each : mutators_) each.flush_marks();
  if (shared_.mark_queue.entries() != 0) return false;
  shared_.colours.end_mark();
  sweep_weak_roots();
  return true;
}

// In the same pause, so that no mutator can load a dead object once its page may be recycled.
void cycle_leader::sweep_weak_roots() {
  const auto is_live = [&](std::uint64_t offset) {
    const page& home = shared_.heap.page_of(offset);
    return !home.is_older_than(cycle()) ||
           home.live.strength(cycle(), home.index_of(offset)) != fencepost::mark_strength::unmarked;
  };
  for (std::size_t number = 0; number < shared_.weak_roots.size(); ++number) {
    const field root = shared_.weak_roots[number];
    const std::optional<object> target = own_.load_weak(root);
    if (target && is_live(target->offset())) {
      own_.load(root);  // Left Remapped, it would pass for good once its object had moved.
    } else {
      own_.store(root, std::nullopt);
    }
  }
}

}  // namespace collector
