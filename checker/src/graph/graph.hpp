// One execution graph, changed in place: nothing is copied, and after warming up nothing allocated.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "graph/event.hpp"
#include "graph/event_list.hpp"
#include "graph/locations.hpp"
#include "support/pool.hpp"

namespace fencepost::detail::exact {

using event_pair = std::pair<const event*, const event*>;

class graph {
 public:
  // Goes through the events in the order in which they were added.
  class iterator {
   public:
    explicit iterator(const event* at) : at_(at) {}
    const event& operator*() const { return *at_; }
    void operator++() { at_ = at_->newer; }
    bool operator==(const iterator&) const = default;

   private:
    const event* at_;
  };

  graph();
  graph(const graph&) = delete;
  graph& operator=(const graph&) = delete;

  iterator begin() const { return iterator(root_.newer); }
  iterator end() const { return iterator(&root_); }
  std::size_t size() const { return size_; }
  int thread_count() const { return thread_count_; }
  // Of all the threads that have had this number, one after another.
  const event_list& events_of(int thread) const { return threads_[thread]; }
  event* first_of(int thread) const { return heads_[thread]; }
  // Comes before every event, and closes the ring of `older` and `newer`.
  event& root() { return root_; }
  event& newest() const { return *root_.older; }
  std::uint32_t sc_events() const { return sc_events_; }
  std::uint32_t sc_fences() const { return sc_fences_; }
  // Whether it has had one since it was cleared. See consistency/x86_tso.hpp.
  bool has_machine_accesses() const { return has_machine_accesses_; }
  void note_machine_access(event& access) {
    has_machine_accesses_ = access.access.rule.is_machine = true;
  }
  location_table& locations() { return locations_; }

  // Adds an event after `prev`, which is a spawn if the thread has taken no step yet.
  event& append(int thread, event& prev, operation op, event_kind kind, location* loc = nullptr);
  event& append_write_half(event& read);

  // Gives a read its source, and with it its value, order and clocks.
  void read_from(event& read, event& source, std::uint8_t variant);
  void read_passively(event& read, event& source);
  // For a read that does not acquire, whose source is yet to be added. Until it is linked to that,
  // `stand_in` is its source, and gives it a release sequence to continue.
  void read_early(event& read, event& stand_in, std::uint64_t value, std::uint8_t variant);
  void link_early_read(event& read, event& source);
  void forget_source(event& read);
  void restore_source(event& read);
  // Makes a read as it was before read_from().
  void clear_source(event& read);

  // Puts a write into coherence order at `slot`, or takes it out.
  void place(event& write, std::uint32_t slot);
  void unplace(event& write);
  bool is_placed(const event& write) const { return write.co_index != 0; }

  void finish_write(event& write, std::uint64_t value, std::uint8_t write_mode);
  void finish_fence(event& fence, std::uint8_t fence_mode);
  // `alone` says that no other thread is running.
  void finish_spawn(event& spawn, thread_set children, bool alone);
  void finish_join(event& join, thread_set children, bool alone);
  void finish_follow(event& follow, const event& leader);

  // Hides the last event of its thread, and shows it again; calls must nest.
  void unlink(event& hidden);
  void relink(event& hidden);

  // Takes the newest event, a read with no source, out of the graph while its thread waits. Other
  // threads may add events before it is put back, as the newest again.
  void withdraw(event& read);
  void put_back(event& read);
  // See forgetting.hpp.
  bool has_forgotten() const { return has_forgotten_; }

  // Drops every event newer than `kept`, and every clock made since `clock_mark`.
  void cut_back(const event& kept, std::size_t clock_mark);
  std::size_t clock_mark() const { return clocks_.used(); }
  void clear();

  // Makes all the events so far the graph's core. They may have cycles. They are replayed before
  // any other, in the order in which they were added, and none is ever revisited.
  void freeze(std::vector<event_pair> dependencies);
  bool has_core() const { return last_frozen_ != nullptr; }
  // Initial writes count as frozen.
  bool is_frozen(const event& step) const { return step.stamp <= frozen_stamp_; }
  // Each is a read of the core, and a write that depends on it.
  const std::vector<event_pair>& dependencies() const { return dependencies_; }

 private:
  friend class forgetting;

  void clear_after_forgetting();
  vector_clock& copy_of(const vector_clock& original);
  vector_clock& join_of(const vector_clock& left, const vector_clock& right);
  void continue_release_sequence(event& write_half);
  bool grow_prefix(const event& step, vector_clock& porf) const;
  void set_mode(event& changed, std::uint8_t new_mode);

  std::array<event_list, thread_numbers> threads_;
  std::array<event*, thread_numbers> heads_{};
  int thread_count_ = 1;
  int quads_ = 1;
  std::size_t size_ = 0;
  std::uint32_t sc_events_ = 0;
  std::uint32_t sc_fences_ = 0;
  bool has_machine_accesses_ = false;
  const event* last_frozen_ = nullptr;
  std::uint32_t frozen_stamp_ = 0;
  std::vector<event_pair> dependencies_;
  vector_clock zero_;
  vector_clock thread_sizes_;
  event root_{};
  pool<event> events_;
  pool<vector_clock> clocks_;
  location_table locations_;
  std::array<event*, thread_numbers> withdrawn_{};
  bool has_forgotten_ = false;
  // For each thread, what an acquire fence would gain from its forgotten reads.
  std::array<vector_clock, thread_numbers> unacquired_;
};

}  // namespace fencepost::detail::exact
