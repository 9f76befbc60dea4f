// Models of <fencepost/buffer_allocator.hpp>.
#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <memory_resource>
#include <utility>

#include <fencepost/buffer_allocator.hpp>
#include <fencepost/model.hpp>

namespace {

using fencepost::check;
using fencepost::engine;
using fencepost::parallel;
using fencepost::reach;

using quiescent_handle = fencepost::epoch_domain::quiescent_handle;
using int_allocator = fencepost::buffer_allocator<int>;
using int_buffer = fencepost::buffer<int>;

// One-entry buffers, no cache, and no transfer unless a model asks for it.
fencepost::buffer_allocator_options uncached(std::size_t handles, std::size_t threshold = 10) {
  return {.capacity = 1, .max_handles = handles, .cache_size = 0, .transfer_threshold = threshold};
}

// Threads may race for it only once it has run out.
class capped_memory final : public fencepost::fallible_resource {
 public:
  explicit capped_memory(int blocks) : left_(blocks) {}

  void* try_allocate(std::size_t bytes, std::size_t alignment) noexcept override {
    if (left_ == 0) return nullptr;
    --left_;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }

 private:
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }

  int left_;
};

fencepost::buffer_allocator_options with_memory(capped_memory& memory, std::size_t threshold = 10) {
  return {
      .capacity = 1, .cache_size = 0, .transfer_threshold = threshold, .fallible_memory = &memory};
}

// Writes to the buffer as its owner would, so that a second owner races.
int_buffer* used(int_buffer* owned) {
  if (owned != nullptr) check(owned->try_push(7), "a buffer arrives empty");
  return owned;
}

// Each of `total` buffers must be held by one thread, or be in one of the allocator's lists.
void take_census(int_allocator::handle& own, std::size_t total,
                 std::initializer_list<int_buffer*> held = {}) {
  std::array<int_buffer*, 4> found{};
  std::size_t count = 0;
  const auto note = [&](int_buffer* each) {
    check(std::find(found.begin(), found.end(), each) == found.end(), "no buffer has two owners");
    found.at(count++) = each;
  };
  for (int_buffer* each : held) {
    if (each != nullptr) note(each);
  }
  int_allocator& pool = own.allocator();
  const std::size_t listed = pool.free_count() + pool.pending_count();
  check(count + listed == total, "the counts add up");
  check(pool.transfer(), "the transfer lock is free");
  while (int_buffer* each = own.try_reuse()) note(each);
  check(count == total, "no buffer is lost");

  fencepost::buffer_list<int> all;
  for (std::size_t i = 0; i < count; ++i) all.push_front(found[i]);
  pool.dispose(std::move(all));
}

}  // namespace

FENCEPOST_MODEL(allocator, next_owner_follows_the_last, .must_reach = {"recycled", "none"},
                .check_leaks = true,
                .claim = "An owner's writes to a buffer happen before the next owner's.") {
  int_allocator pool(uncached(2, 0));
  int_allocator::handle giver(pool);
  int_allocator::handle taker(pool);
  int_buffer* given = giver.allocate();
  int_buffer* taken = nullptr;
  parallel([&] { giver.release(used(given)); }, [&] { taken = used(taker.try_reuse()); });
  reach(taken == given ? "recycled" : "none");
  take_census(giver, 1, {taken});
}

FENCEPOST_MODEL(allocator, buffer_has_one_owner, .must_reach = {"first won", "second won"},
                .spurious = 0, .check_leaks = true,
                .claim = "Of two threads that race for the last free buffer, one gets a new one.") {
  int_allocator pool(uncached(2));
  int_allocator::handle first(pool);
  int_allocator::handle second(pool);
  int_buffer* recycled = first.allocate();
  first.release(recycled);
  pool.transfer();
  std::array<int_buffer*, 2> got{};
  parallel([&] { got[0] = used(first.allocate()); }, [&] { got[1] = used(second.allocate()); });
  reach(got[0] == recycled ? "first won" : "second won");
  take_census(first, 2, {got[0], got[1]});
}

FENCEPOST_MODEL(allocator, free_count_never_underflows, .must_reach = {"taken"},
                .check_leaks = true,
                .claim = "A buffer is counted as free before anyone can take it and uncount it.") {
  int_allocator pool(uncached(1));
  int_allocator::handle taker(pool);
  int_buffer* taken = nullptr;
  parallel([&] { pool.reserve(1); },
           [&] {
             taken = used(taker.try_reuse());
             check(pool.free_count() <= 1, "the free count does not wrap");
           });
  if (taken != nullptr) reach("taken");
  take_census(taker, 1, {taken});
}

FENCEPOST_MODEL(allocator, release_outwaits_a_slow_pop, .must_reach = {"same buffer came back"},
                .relacy_preemptions = 2, .check_leaks = true,
                .claim = "A release that starts its own transfer causes no ABA in a slow pop.") {
  int_allocator pool(uncached(2, 0));
  int_allocator::handle slow(pool);
  int_allocator::handle quick(pool);
  pool.reserve(2);
  int_buffer* kept = nullptr;
  int_buffer* returned = nullptr;
  parallel([&] { kept = used(slow.try_reuse()); },
           [&] {
             returned = used(quick.try_reuse());
             quick.release(returned);
           });
  if (kept == returned) reach("same buffer came back");
  take_census(slow, 2, {kept});
}

FENCEPOST_MODEL(allocator, grace_period_prevents_aba, .must_reach = {"same buffer came back"},
                .relacy_preemptions = 1, .check_leaks = true,
                .claim = "A transfer by a third thread causes no ABA in a slow pop.") {
  int_allocator pool(uncached(2));
  int_allocator::handle slow(pool);
  int_allocator::handle quick(pool);
  pool.reserve(2);
  int_buffer* kept = nullptr;
  int_buffer* returned = nullptr;
  parallel([&] { kept = used(slow.try_reuse()); },
           [&] {
             returned = used(quick.try_reuse());
             quick.release(returned);
           },
           [&] { check(pool.transfer(), "a lone transfer is not refused"); });
  if (kept == returned) reach("same buffer came back");
  take_census(slow, 2, {kept});
}

FENCEPOST_MODEL(allocator, transfer_moves_whole_chains,
                .must_reach = {"none moved", "one moved", "both moved"}, .relacy_preemptions = 2,
                .check_leaks = true,
                .claim = "A transfer that races with releases moves only whole, counted chains.") {
  int_allocator pool(uncached(2));
  int_allocator::handle first(pool);
  int_allocator::handle second(pool);
  const std::array<int_buffer*, 2> owned{first.allocate(), second.allocate()};
  parallel([&] { first.release(used(owned[0])); }, [&] { second.release(used(owned[1])); },
           [&] { pool.transfer(); });
  reach(std::array{"none moved", "one moved", "both moved"}.at(pool.free_count()));
  take_census(first, 2);
}

FENCEPOST_MODEL(allocator, transfers_take_turns, .must_reach = {"both ran", "one refused"},
                .check_leaks = true,
                .claim = "Transfers exclude each other, and each sees what the last one did.") {
  int_allocator pool(uncached(1));
  int_allocator::handle own(pool);
  own.release(own.allocate());
  std::array<bool, 2> ran{};
  fencepost::parallel_n(2, [&](int self) { ran[self] = pool.transfer(); });
  check(pool.free_count() == 1, "the pending buffer moves once");
  reach(ran[0] && ran[1] ? "both ran" : "one refused");
  take_census(own, 1);
}

FENCEPOST_MODEL(
    allocator, release_during_a_transfer_is_not_left, .must_reach = {"ran", "refused"},
    .spurious = 0, .check_leaks = true,
    .claim = "A release that meets a running transfer leaves no more than the threshold pending.") {
  int_allocator pool(uncached(1, 0));
  int_allocator::handle own(pool);
  int_buffer* owned = own.allocate();
  parallel([&] { reach(pool.transfer() ? "ran" : "refused"); }, [&] { own.release(used(owned)); });
  check(pool.pending_count() == 0, "no more than the threshold stays pending");
  take_census(own, 1);
}

FENCEPOST_MODEL(
    allocator, reader_finishes_the_transfer_it_held_up, .relacy_preemptions = 2,
    .check_leaks = true,
    .claim = "A pop that holds a transfer up leaves no more than the threshold pending.") {
  int_allocator pool(uncached(2, 0));
  int_allocator::handle giver(pool);
  int_allocator::handle taker(pool);
  int_buffer* given = giver.allocate();
  pool.reserve(1);
  int_buffer* taken = nullptr;
  parallel([&] { giver.release(used(given)); }, [&] { taken = used(taker.try_reuse()); });
  check(pool.pending_count() == 0, "no more than the threshold stays pending");
  take_census(giver, 2, {taken});
}

FENCEPOST_MODEL(
    allocator, release_does_not_wait_for_a_reader, .check_leaks = true,
    .claim = "With a reader stopped in its section, releases return and buffers are reused.") {
  int_allocator pool(uncached(3, 0));
  fencepost::epoch_domain::handle stopped(pool.epochs());
  int_allocator::handle own(pool);
  int_buffer* first = own.allocate();
  stopped.enter();
  parallel([&] {
    int_allocator::handle passing(pool);
    passing.release(used(first));
    check(passing.try_reuse() == nullptr, "the buffer is not free yet");
    check(passing.allocate() == first, "but it is used in place of a new one");
    passing.release(first);
  });
  stopped.leave();
  take_census(own, 1);
}

FENCEPOST_MODEL(
    allocator, pending_buffer_has_one_owner, .must_reach = {"both reused"}, .relacy_preemptions = 2,
    .check_leaks = true,
    .claim = "Threads that take buffers from behind a stopped reader get different ones.") {
  int_allocator pool(uncached(3, 0));
  fencepost::epoch_domain::handle stopped(pool.epochs());
  std::array handles{int_allocator::handle(pool), int_allocator::handle(pool)};
  fencepost::buffer_list<int> both;
  for (int_allocator::handle& each : handles) both.push_front(each.allocate());
  stopped.enter();
  handles[0].release(std::move(both));
  std::array<int_buffer*, 2> got{};
  fencepost::parallel_n(2, [&](int self) { got[self] = used(handles[self].allocate()); });
  stopped.leave();
  if (pool.pending_count() == 0) reach("both reused");
  take_census(handles[0], 2 + pool.pending_count(), {got[0], got[1]});
}

FENCEPOST_MODEL(
    allocator, taking_a_pending_buffer_loses_no_release, .spurious = 0, .relacy_preemptions = 2,
    .check_leaks = true,
    .claim =
        "A buffer that is released while another thread has the pending ones in hand is kept.") {
  capped_memory memory(3);
  int_allocator pool(with_memory(memory));
  int_allocator::handle giver(pool);
  int_allocator::handle taker(pool);
  int_buffer* given = giver.allocate();
  for (int_buffer* each : {giver.allocate(), giver.allocate()}) giver.release(each);
  int_buffer* taken = nullptr;
  parallel([&] { giver.release(used(given)); }, [&] { taken = used(taker.allocate()); });
  take_census(giver, 3, {taken});
}

FENCEPOST_MODEL(
    allocator, out_of_memory_finds_buffers_in_transfer, .relacy_preemptions = 2,
    .check_leaks = true,
    .claim = "When memory has run out, a buffer that another thread is transferring is found.") {
  capped_memory memory(1);
  int_allocator pool(with_memory(memory));
  int_allocator::handle own(pool);
  own.release(own.allocate());
  int_buffer* taken = nullptr;
  parallel([&] { pool.transfer(); }, [&] { taken = used(own.try_allocate()); });
  check(taken != nullptr, "the one buffer is found");
  take_census(own, 1, {taken});
}

FENCEPOST_MODEL(
    allocator, out_of_memory_is_reported, .must_reach = {"got it", "none"}, .check_leaks = true,
    .claim = "An allocation that races with the only buffer's release gets it or fails.") {
  capped_memory memory(1);
  int_allocator pool(with_memory(memory));
  int_allocator::handle giver(pool);
  int_allocator::handle taker(pool);
  int_buffer* given = giver.allocate();
  int_buffer* taken = nullptr;
  parallel([&] { giver.release(used(given)); }, [&] { taken = used(taker.try_allocate()); });
  reach(taken != nullptr ? "got it" : "none");
  take_census(giver, 1, {taken});
}

FENCEPOST_MODEL(
    allocator, out_of_memory_shares_what_is_pending, .check_leaks = true,
    .claim = "When memory has run out, two threads each find one of two pending buffers.") {
  capped_memory memory(2);
  int_allocator pool(with_memory(memory));
  std::array handles{int_allocator::handle(pool), int_allocator::handle(pool)};
  for (int_buffer* each : {handles[0].allocate(), handles[0].allocate()}) handles[0].release(each);
  std::array<int_buffer*, 2> got{};
  fencepost::parallel_n(2, [&](int self) { got[self] = used(handles[self].allocate()); });
  take_census(handles[0], 2, {got[0], got[1]});
}

FENCEPOST_MODEL(
    allocator, out_of_memory_finds_buffers_in_hand, .spurious = 0, .relacy_preemptions = 2,
    .check_leaks = true,
    .claim = "When memory has run out, a buffer that another taker has in hand is found.") {
  capped_memory memory(2);
  int_allocator pool(with_memory(memory, 1));
  fencepost::epoch_domain::handle stopped(pool.epochs());
  std::array handles{int_allocator::handle(pool), int_allocator::handle(pool)};
  fencepost::buffer_list<int> both;
  for (int_allocator::handle& each : handles) both.push_front(each.allocate());
  stopped.enter();
  handles[0].release(std::move(both));
  std::array<int_buffer*, 2> got{};
  fencepost::parallel_n(2, [&](int self) { got[self] = used(handles[self].allocate()); });
  stopped.leave();
  take_census(handles[0], 2, {got[0], got[1]});
}

FENCEPOST_MODEL(allocator, racing_releases_leave_nothing_pending, .spurious = 0,
                .relacy_preemptions = 2, .check_leaks = true,
                .claim = "When two releases each start a transfer, both buffers become free.") {
  int_allocator pool(uncached(1, 0));
  std::array<fencepost::buffer_list<int>, 2> owned;
  for (auto& each : owned) each.push_front(used(int_allocator::handle(pool).allocate()));
  fencepost::parallel_n(2, [&](int self) { pool.release(std::move(owned[self])); });
  check(pool.free_count() == 2, "no more than the threshold stays pending");
}

FENCEPOST_MODEL(
    allocator, quiescent_states_prevent_aba, .must_reach = {"came back"}, .relacy_preemptions = 2,
    .check_leaks = true,
    .claim = "On quiescent-state handles, a buffer returns only after a slow pop has ended.") {
  fencepost::epoch_domain epochs;
  int_allocator pool({.capacity = 1, .cache_size = 0, .transfer_threshold = 0, .epochs = &epochs});
  quiescent_handle slow_reader(epochs);
  quiescent_handle quick_reader(epochs);
  int_allocator::handle slow(pool, slow_reader);
  int_allocator::handle quick(pool, quick_reader);
  pool.reserve(2);
  int_buffer* kept = nullptr;
  parallel(
      [&] {
        kept = used(slow.try_reuse());
        slow_reader.quiescent_state();
      },
      [&] { quick.release(used(quick.try_reuse())); });
  if (pool.pending_count() == 0) reach("came back");
  slow.flush_cache();
  quick.flush_cache();
  slow_reader.go_offline();
  quick_reader.go_offline();
  take_census(slow, 2, {kept});
}

FENCEPOST_MODEL(allocator, trim_outwaits_losing_pops, .must_reach = {"trimmed", "taken"},
                .spurious = 0, .relacy_preemptions = 3, .check_leaks = true,
                .claim = "Trimming frees a buffer only when no losing pop can read its link.") {
  int_allocator pool(uncached(2));
  int_allocator::handle trimmer(pool);
  int_allocator::handle taker(pool);
  pool.reserve(1);
  std::size_t trimmed = 0;
  int_buffer* taken = nullptr;
  parallel([&] { trimmed = trimmer.trim(1); }, [&] { taken = used(taker.try_reuse()); });
  reach(trimmed == 1 ? "trimmed" : "taken");
  take_census(taker, 1 - trimmed, {taken});
}

FENCEPOST_MODEL(allocator, cached_reuse_needs_no_grace_period, .must_reach = {"hit"},
                .relacy_preemptions = 2, .check_leaks = true,
                .claim = "A buffer may be reused from the cache while a losing pop remembers it.") {
  int_allocator pool({.capacity = 1, .max_handles = 2, .cache_size = 1});
  int_allocator::handle slow(pool);
  int_allocator::handle quick(pool);
  pool.reserve(2);
  int_buffer* kept = nullptr;
  parallel([&] { kept = used(slow.allocate()); },
           [&] {
             int_buffer* first = used(quick.allocate());
             quick.release(first);
             if (used(quick.allocate()) == first) reach("hit");
             quick.release(first);
             quick.flush_cache();
           });
  take_census(slow, 2, {kept});
}

FENCEPOST_MODEL(allocator, three_threads_recycle, .must_reach = {"passed on"}, .spurious = 0,
                .engines = engine::rc11, .check_leaks = true,
                .claim = "Two releases that start a transfer, and a reuse, lose no buffer.") {
  int_allocator pool(uncached(1, 1));
  int_allocator::handle taker(pool);
  std::array<fencepost::buffer_list<int>, 2> owned;
  for (fencepost::buffer_list<int>& each : owned) each.push_front(used(taker.allocate()));
  int_buffer* taken = nullptr;
  parallel([&] { pool.release(std::move(owned[0])); }, [&] { pool.release(std::move(owned[1])); },
           [&] { taken = used(taker.try_reuse()); });
  check(pool.pending_count() <= 1, "no more than the threshold stays pending");
  if (taken != nullptr) reach("passed on");
  take_census(taker, 2, {taken});
}

FENCEPOST_MODEL(allocator, two_threads_churn, .must_reach = {"swapped"}, .spurious = 0,
                .engines = engine::rc11, .check_leaks = true,
                .claim = "Two threads that take, release, transfer and take again lose nothing.") {
  int_allocator pool(uncached(2, 1));
  std::array handles{int_allocator::handle(pool), int_allocator::handle(pool)};
  pool.reserve(2);
  std::array<int_buffer*, 2> first{};
  std::array<int_buffer*, 2> second{};
  fencepost::parallel_n(2, [&](int self) {
    first[self] = used(handles[self].try_reuse());
    if (first[self] != nullptr) handles[self].release(first[self]);
    second[self] = used(handles[self].try_reuse());
  });
  if (first[0] != first[1] && second[0] == first[1] && second[1] == first[0]) reach("swapped");
  take_census(handles[0], 2, {second[0], second[1]});
}

FENCEPOST_MODEL(allocator, use_after_release_races, .expect = "data-race", .relacy_preemptions = 2,
                .claim = "Reading a buffer after releasing it races with its next owner.") {
  int_allocator pool(uncached(2, 0));
  int_allocator::handle giver(pool);
  int_allocator::handle taker(pool);
  int_buffer* given = giver.allocate();
  parallel(
      [&] {
        giver.release(given);
        check(given->size() <= 1, "the size is in range");
      },
      [&] { used(taker.try_reuse()); });
}
