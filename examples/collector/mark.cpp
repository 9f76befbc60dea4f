// Marking, from a snapshot at the beginning (SATB). It finds every object that was reachable when
// it began, because the mutators log each pointer that they overwrite meanwhile.
#include <utility>

#include "cycle.hpp"

namespace collector {
namespace {

// One worker's share.
class marker {
 public:
  marker(runtime& shared, heap_access& access, std::size_t worker)
      : shared_(shared), access_(access), worker_(worker) {}

  // Loading a slot also heals it.
  void follow(field from) {
    if (const std::optional<object> target = access_.load(from)) mark(target->offset());
  }

  // Until no worker has an object to trace, and no mutator has published a buffer.
  void trace() {
    const auto sees_buffer = [&] { return !shared_.overwritten.empty(); };
    do {
      while (const std::optional<std::uint64_t> offset = shared_.grey.take(worker_)) trace(*offset);
      access_.drain(shared_.overwritten, [&](std::uint64_t offset) { mark(offset); });
      report();
    } while (!shared_.grey.offer_termination(worker_, sees_buffer));
  }

 private:
  void mark(std::uint64_t offset) {
    const std::uint64_t cycle = shared_.colours.cycle();
    page& home = shared_.heap.page_of(offset);
    if (!home.is_older_than(cycle)) return;
    if (home.live.mark_strong(cycle, home.index_of(offset)) != fencepost::strong_mark::first)
      return;
    home.live.add_live(cycle, {.objects = 1, .bytes = shared_.heap.object_at(offset).id().bytes()});
    shared_.grey.deque(worker_).push(offset);
  }

  void trace(std::uint64_t offset) {
    const object marked = shared_.heap.object_at(offset);
    for (std::size_t i = 0; i < marked.id().fields(); ++i) follow(marked.field_at(i));
    unreported_words_ += marked.id().words();
    if (unreported_words_ >= page_words) report();
  }

  void report() {
    shared_.pacer.report_mark(std::exchange(unreported_words_, 0));
    shared_.pacer.notify_waiters();
  }

  runtime& shared_;
  heap_access& access_;
  const std::size_t worker_;
  std::uint64_t unreported_words_ = 0;
};

}  // namespace

void cycle_leader::mark_roots() {
  gang_.run([&](std::size_t worker) {
    marker own(shared_, workers_[worker], worker);
    for (std::size_t root = worker; root < shared_.roots.size(); root += workers_.size()) {
      own.follow(shared_.roots[root]);
    }
  });
}

void cycle_leader::trace_marked() {
  gang_.run([&](std::size_t worker) { marker(shared_, workers_[worker], worker).trace(); });
}

// In a pause. If the mutators have logged objects that are not marked, tracing goes on
// concurrently.
bool cycle_leader::try_end_mark() {
  for (mutator& each : mutators_) each.flush_logs();
  if (!shared_.overwritten.empty()) return false;
  shared_.colours.end_mark();
  sweep_weak_roots();
  return true;
}

// In the same pause, so that no mutator can load a dead object once its page may be recycled.
void cycle_leader::sweep_weak_roots() {
  shared_.weak_roots.for_each_in_use([&](field root) {
    const std::optional<object> target = own_.load_weak(root);
    if (!target) return;
    if (shared_.is_live(target->offset())) {
      own_.load(root);  // Left Remapped, it would pass for good once its object had moved.
    } else {
      own_.store_weak(root, std::nullopt);
    }
  });
  own_.flush_logs();
}

void cycle_leader::refine_cards() {
  own_.drain(shared_.dirty_cards, [&](std::uint64_t card) { shared_.weak_roots.refine(card); });
}

}  // namespace collector
