// Relocation: the live objects of sparse pages move out, and those pages are recycled.
#include <algorithm>
#include <memory>

#include <fencepost/buffer_queue.hpp>

#include "cycle.hpp"

namespace collector {
namespace {

// A page of copies is left behind when the next object does not fit.
constexpr std::size_t usable_bytes = page_bytes - largest_object;

std::size_t pages_to_hold(std::uint64_t bytes) { return (bytes + usable_bytes - 1) / usable_bytes; }

}  // namespace

// Recycles the pages in which nothing lives, and gives the sparsest others a forwarding table.
std::vector<page*> cycle_leader::choose_pages() {
  std::vector<page*> sparse;
  for (page& each : shared_.heap.pages()) {
    // Marking has healed every reachable slot, so nothing needs the last cycle's tables.
    each.forwarding.reset();
    if (!each.is_older_than(cycle())) continue;
    if (live_bytes(each) == 0) {
      shared_.heap.recycle(each);
    } else if (live_bytes(each) < page_bytes * 3 / 4) {
      sparse.push_back(&each);
    }
  }
  std::sort(sparse.begin(), sparse.end(),
            [&](const page* a, const page* b) { return live_bytes(*a) < live_bytes(*b); });

  std::vector<page*> chosen;
  std::uint64_t to_move = 0;
  for (page* each : sparse) {
    if (pages_to_hold(to_move + live_bytes(*each)) > shared_.copy_pages()) break;
    to_move += live_bytes(*each);
    chosen.push_back(each);
  }
  // Unless it frees as many pages as it may fill, it could leave too few for the next relocation.
  if (chosen.size() < pages_to_hold(to_move) + shared_.options.threads()) return {};

  for (page* each : chosen) {
    each->forwarding =
        std::make_unique<fencepost::forwarding_table>(each->live.totals(cycle()).objects);
  }
  shared_.pacer.begin_evacuation(free_bytes(), chosen.size() * page_bytes);
  return chosen;
}

// The workers divide the list of pages among them, a buffer at a time.
void cycle_leader::evacuate(const std::vector<page*>& chosen) {
  fencepost::queue_set<std::uint64_t> starts(shared_.buffers);
  fencepost::local_queue<std::uint64_t> queue(starts, own_.buffers());
  for (const page* each : chosen) queue.log(each->start);
  queue.flush();
  fencepost::claim_cursor<std::uint64_t> cursor(starts.start_processing());
  gang_.run([&](std::size_t worker) {
    cursor.drain(
        [&](std::uint64_t start) { evacuate(shared_.heap.page_of(start), workers_[worker]); });
  });
}

void cycle_leader::evacuate(page& from, heap_access& worker) {
  const fencepost::clock::time_point start = fencepost::clock::now();
  from.live.for_each(cycle(),
                     [&](std::size_t index) { worker.relocate(from, from.offset_of(index)); });
  // A mutator may still be making a copy that will lose.
  from.forwarding->page().retire();
  worker.record(&journal::evacuation, start, from.start, live_bytes(from));
  shared_.heap.recycle(from);
  shared_.heap.epochs().collect();
  shared_.pacer.report(page_words);
  shared_.pacer.notify_waiters();
}

}  // namespace collector
