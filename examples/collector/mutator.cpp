#include "mutator.hpp"

#include <chrono>
#include <thread>

#include "check.hpp"

namespace collector {

mutator::mutator(runtime& shared, std::size_t number)
    : shared_(shared), number_(number), access_(shared, role::mutator), random_(number) {}

// A thread that waits must hold up neither a pause nor a grace period.
template <class Wait>
void mutator::outside(Wait&& wait) {
  access_.thread().go_offline();
  shared_.safepoints.leave();
  wait();
  shared_.safepoints.enter();
  access_.thread().go_online();
}

// Safepoints come only between steps, when no local variable holds an object. That is why this
// collector need not scan stacks.
void mutator::run(const std::stop_token& stop) {
  shared_.safepoints.enter();
  access_.thread().go_online();
  while (!stop.stop_requested()) {
    access_.thread().quiescent_state();
    if (shared_.safepoints.is_requested()) outside([] {});
    if (make_room()) step();
  }
  access_.thread().go_offline();
  shared_.safepoints.leave();
}

// Walks down through its own objects, and points one field somewhere else.
void mutator::step() {
  std::optional<object> holder;
  int level = top_level;
  std::optional<field> chosen(own_root(shared_.roots));
  for (; level > 0 && !one_in(16); --level) {
    holder = access_.load(*chosen);
    if (!holder || holder->id().owner() != number_) break;
    check(holder->id().bits == chosen->expected.load_plain(), "a pointer leads to the wrong object",
          holder->offset());
    chosen.emplace(any_field(*holder));
  }
  const std::optional<object> target = one_in(4) ? find(level) : build(level);
  access_.store(*chosen, target);

  if (one_in(64)) access_.store_weak(own_root(shared_.weak_roots), target);
  access_.load_weak(shared_.weak_roots[below(shared_.weak_roots.size())]);
}

// Some object of that level, anybody's, or nothing if the path ends in null.
std::optional<object> mutator::find(int level) {
  std::optional<object> found = access_.load(shared_.roots[below(shared_.roots.size())]);
  for (int at = top_level; found && at > level; --at) found = access_.load(any_field(*found));
  return found;
}

object mutator::build(int level) {
  if (level == 0) {
    const object first = allocate(1);
    const object second = allocate(1);
    access_.store(first.field_at(0), second);
    access_.store(second.field_at(0), first);
    return first;
  }
  const object made = allocate(2 + below(identity::most_fields - 1));
  for (std::size_t i = 0; i < made.id().fields(); ++i) {
    access_.store(made.field_at(i), find(level - 1));
  }
  return made;
}

object mutator::allocate(std::size_t fields) {
  const identity id = identity::of(++serial_, number_, fields, 1 + below(identity::most_payload));
  const std::uint64_t offset = fresh_.take(id.bytes());
  return object::create(shared_.heap.place(offset), offset, id);
}

// True if there is room for the most that a step allocates.
bool mutator::make_room() {
  if (fresh_.has_room(shared_.colours.cycle(), 2 * largest_object)) return true;

  const fencepost::clock::time_point start = fencepost::clock::now();
  if (shared_.heap.free_pages() <= shared_.spared_pages()) {
    outside([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
    shared_.counted.nanoseconds_stalled.add(
        std::chrono::nanoseconds(fencepost::clock::now() - start).count());
    return false;
  }

  fencepost::pacer::paced taxed;
  outside([&] { taxed = shared_.pacer.pace(page_words); });
  if (!taxed.paid.covered()) {
    shared_.counted.nanoseconds_paced.add(taxed.waited.count());
    access_.record(&journal::pacing, start, number_);
  }
  if (!access_.refill(fresh_, shared_.spared_pages())) {
    shared_.pacer.refund(taxed.paid, page_words);
    return false;
  }
  shared_.counted.bytes_allocated.add(page_bytes);
  return true;
}

// The roots are dealt out to the mutators in turn.
field mutator::own_root(root_table& table) {
  const std::size_t mutators = shared_.options.mutators;
  return table[below(table.size() / mutators) * mutators + number_];
}

}  // namespace collector
