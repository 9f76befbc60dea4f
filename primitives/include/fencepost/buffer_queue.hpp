// Workers log entries privately, merge them into one shared list, and then divide that list among
// themselves: the shape of a collector's card redirtying.
//
// A queue_set is in one of two phases.
//   Collecting: any number of threads merge, usually by flushing a local_queue of their own.
//   Processing: nothing changes, and any number of threads claim buffers from a claim_cursor.
// One thread changes the phase, with start_processing() or take_all(), while no other uses the set.
// The caller orders that with whatever starts and joins its workers, and that same ordering is what
// publishes the entries: a merge or a claim alone promises nothing to another thread.
//
// Each logged entry is claimed exactly once for each cursor, and duplicates are kept. Entries of
// one buffer are in the order of logging; buffers are in no promised order.
#pragma once

#include <atomic>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include <fencepost/buffer.hpp>
#include <fencepost/buffer_allocator.hpp>
#include <fencepost/buffers/writer.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/intrusive_stack.hpp>
#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

enum class queue_phase : std::uint8_t { collecting, processing };

template <class Entry>
class local_queue;

template <class Entry = void*>
class queue_set {
 public:
  // The set holds buffers of this allocator only, which must outlive it.
  explicit queue_set(buffer_allocator<Entry>& allocator) : allocator_(allocator) {}

  queue_set(const queue_set&) = delete;
  queue_set& operator=(const queue_set&) = delete;
  ~queue_set() { allocator_.release(take_all()); }

  buffer_allocator<Entry>& allocator() const noexcept { return allocator_; }
  queue_phase phase() const noexcept { return phase_.get(); }

  // Exact once the mergers have been joined, and a hint while they run.
  std::size_t entries() const noexcept {
    // A statistic: no buffer is reached through it.
    return entries_->load(order<"queue.count.read", std::memory_order_relaxed>);
  }

  // Exact once the mergers have been joined.
  bool empty() const noexcept { return buffers_.empty(); }

  // Moves the whole list into the set with one successful CAS. Lock-free. While the set is
  // processing, a list that is not empty gets std::logic_error and stays as it was.
  void merge(buffer_list<Entry>&& list) {
    if (!list.empty() && phase() != queue_phase::collecting) {
      detail::fail<std::logic_error>("queue_set: merge() while processing; call take_all() first");
    }
    splice(std::move(list));
  }

  // The same for one buffer, which stays the caller's if this throws.
  void enqueue(buffer<Entry>* completed) {
    buffer_list<Entry> list;
    list.push_front(completed);
    merge(std::move(list));
  }

  // Ends collecting, and returns the first buffer or null, for a claim_cursor. It may be called
  // again for another pass.
  const buffer<Entry>* start_processing() noexcept {
    phase_.set(queue_phase::processing);
    return buffers_.top();
  }

  // Empties the set, in either phase, and resumes collecting. Its cursors must not be used again.
  buffer_list<Entry> take_all() noexcept {
    buffer_list<Entry> all(buffers_.pop_all(), tail_->get(), entries_->load_plain());
    tail_->set(nullptr);
    entries_->store_plain(0);
    phase_.set(queue_phase::collecting);
    return all;
  }

 private:
  friend class local_queue<Entry>;

  void splice(buffer_list<Entry> list) noexcept {
    if (list.empty()) return;
    assert(phase() == queue_phase::collecting);
    // Only the sum matters, and the caller's join publishes that.
    entries_->fetch_add(list.entries(), order<"queue.count.add", std::memory_order_relaxed>);
    // Nothing pops while collecting, so exactly one merger finds the stack empty.
    if (buffers_.prepend(list.head_, list.tail_)) tail_->set(list.tail_);
  }

  buffer_allocator<Entry>& allocator_;
  cell<queue_phase> phase_{queue_phase::collecting};
  intrusive_stack<buffer<Entry>> buffers_;
  padded<atomic<std::size_t>> entries_;
  padded<cell<buffer<Entry>*>> tail_;
};

// One worker's log. It touches the set only when flushed, so it may log in either phase.
template <class Entry = void*>
class local_queue {
 public:
  using handle = typename buffer_allocator<Entry>::handle;

  // Both must outlive the queue, and stay where they are. Throws std::invalid_argument if their
  // allocators differ.
  local_queue(queue_set<Entry>& shared, handle& buffers) : shared_(shared), buffers_(buffers) {
    if (&shared.allocator() != &buffers.allocator()) {
      detail::fail<std::invalid_argument>(
          "local_queue: the set and the handle have different allocators");
    }
  }

  local_queue(const local_queue&) = delete;
  local_queue& operator=(const local_queue&) = delete;

  // Flushes. If there are entries, the set must be collecting.
  ~local_queue() {
    retire_current();
    shared_.splice(std::move(filled_));
  }

  // If memory has run out, this entry is not logged and every earlier one still is. The first form
  // then throws std::bad_alloc.
  void log(Entry entry) {
    if (!try_log(entry)) detail::fail_for_memory();
  }
  [[nodiscard]] bool try_log(Entry entry) {
    return writer_.try_write(entry, [this] { return replace_current(); });
  }

  // How many entries have been logged and not yet flushed.
  std::size_t entries() const noexcept { return filled_.entries() + writer_.size(); }

  // Merges every entry into the set, without allocating. If the set is processing, it throws
  // std::logic_error and keeps them.
  void flush() {
    retire_current();
    shared_.merge(std::move(filled_));
  }

 private:
  [[gnu::noinline]] bool replace_current() {
    retire_current();
    buffer<Entry>* const next = buffers_.try_allocate();
    if (next != nullptr) writer_.start(next);
    return next != nullptr;
  }

  void retire_current() noexcept {
    if (buffer<Entry>* const filled = writer_.finish()) filled_.push_front(filled);
  }

  buffer_writer<Entry> writer_;
  buffer_list<Entry> filled_;
  queue_set<Entry>& shared_;
  handle& buffers_;
};

// Hands each buffer of a list to exactly one of the threads that ask. The list must not change
// meanwhile: no buffer is unlinked or comes back, which is why there is no ABA.
template <class Entry = void*>
class claim_cursor {
 public:
  // Takes the result of queue_set::start_processing(), or buffer_list::head().
  explicit claim_cursor(const buffer<Entry>* first) noexcept : next_{first} {}

  // Returns null once every buffer has been claimed. Lock-free.
  [[nodiscard]] const buffer<Entry>* claim() noexcept {
    // The whole list was published before the workers started.
    const buffer<Entry>* seen = next_->load(order<"queue.claim.read", std::memory_order_relaxed>);
    // Atomicity alone elects the winner, and nothing passes between claimers.
    while (seen != nullptr &&
           !next_->compare_exchange_weak(seen, seen->next(),
                                         order<"queue.claim.take", std::memory_order_relaxed>)) {
    }
    return seen;
  }

  // Claims buffers until none is left, and calls visit(Entry) for their entries.
  template <class Visitor>
  void drain(Visitor&& visit) {
    while (const buffer<Entry>* claimed = claim()) claimed->for_each(visit);
  }

 private:
  padded<atomic<const buffer<Entry>*>> next_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
