// One execution graph, changed in place: nothing is copied, and after warming up nothing allocated.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "rc11/event.hpp"
#include "rc11/pool.hpp"

namespace fencepost::detail::rc11 {

class graph {
 public:
  graph();
  graph(const graph&) = delete;
  graph& operator=(const graph&) = delete;

  std::size_t size() const { return size_; }
  int thread_count() const { return thread_count_; }
  const std::vector<event*>& thread(int number) const { return threads_[number]; }
  event* first_of(int thread) const { return heads_[thread]; }
  // Comes before every event, and closes the ring of `older` and `newer`.
  event& root() { return root_; }
  const event& root() const { return root_; }
  event& newest() { return *root_.older; }
  std::uint32_t sc_events() const { return sc_events_; }
  std::uint32_t sc_fences() const { return sc_fences_; }

  // A location that nothing in the graph uses takes its initial value from memory.
  location& locate(const void* address, value_type type);
  // The address's latest location, or a new one if that has another size or does not end in
  // `value`.
  location& locate_incarnation(const void* address, std::size_t size,
                               std::optional<std::uint64_t> value);
  const std::map<const void*, location>& locations() const { return locations_; }

  // Adds an event after `prev`, which is a spawn if the thread has taken no step yet.
  event& append(int thread, event& prev, action act, event_kind kind, location* loc = nullptr);
  event& append_write_half(event& read);

  // Gives a read its source, and with it its value, order and clocks.
  void read_from(event& read, event& source, std::uint8_t variant);
  void touch(event& toucher, event& source);
  void forget_source(event& read);
  void restore_source(event& read);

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

  // Drops every event newer than `kept`, and every clock made since `clock_mark`.
  void cut_back(const event& kept, std::size_t clock_mark);
  std::size_t clock_mark() const { return clocks_.used(); }
  void clear() { cut_back(root_, 0); }

 private:
  vector_clock& copy_of(const vector_clock& original);
  vector_clock& join_of(const vector_clock& left, const vector_clock& right);
  void set_mode(event& changed, std::uint8_t new_mode);
  void set_up(location& loc, const void* address) const;
  location& add_location(const void* address);
  location& find_location(const void* address);

  std::array<std::vector<event*>, thread_numbers> threads_;
  std::array<event*, thread_numbers> heads_{};
  int thread_count_ = 1;
  int quads_ = 1;
  std::size_t size_ = 0;
  std::uint32_t sc_events_ = 0;
  std::uint32_t sc_fences_ = 0;
  vector_clock zero_;
  vector_clock thread_sizes_;
  event root_{};
  pool<event> events_;
  pool<vector_clock> clocks_;
  std::array<location*, 1024> recent_locations_{};
  std::map<const void*, location> locations_;
};

}  // namespace fencepost::detail::rc11
