// One thread's way into the heap: the load and store barriers, and the handles that
// those need. Mutators and collector threads use the same one, so either may do the other's work.
#pragma once

#include <cstdint>
#include <optional>

#include <fencepost/epoch.hpp>
#include <fencepost/events.hpp>
#include <fencepost/mutator_log.hpp>

#include "runtime.hpp"

namespace collector {

enum class role { mutator, collector };

class heap_access {
 public:
  heap_access(runtime& shared, role user);

  // These return the object where it now lives, or nothing for null.
  std::optional<object> load(field from);
  std::optional<object> load_weak(field from);

  void store(field to, const std::optional<object>& target);
  void store_weak(field root, const std::optional<object>& target);

  // Returns the new offset of an object in a page that is being evacuated.
  std::uint64_t relocate(page& home, std::uint64_t offset);

  // Gives the cursor a fresh page, unless that would leave fewer than `spared` free.
  bool refill(page_cursor& cursor, std::size_t spared);

  // Publishes the partial buffers. In a pause, the collector calls it for the mutators.
  void flush_logs() {
    overwritten_.flush();
    dirty_cards_.flush();
  }

  // Calls visit(entry) for the queue's buffers, until it finds none.
  template <class Visitor>
  void drain(fencepost::completed_queue<std::uint64_t>& queue, Visitor&& visit) {
    while (fencepost::buffer<std::uint64_t>* const taken = queue.take()) {
      taken->for_each(visit);
      buffers_.release(taken);
    }
  }

  // It starts offline.
  fencepost::epoch_domain::quiescent_handle& thread() { return thread_; }
  fencepost::buffer_allocator<std::uint64_t>::handle& buffers() { return buffers_; }

  // Records an event that began at `start`, such as &journal::pause, if there is a recording.
  template <class Type, class... Values>
  void record(Type journal::*type, fencepost::clock::time_point start, Values... values) {
    if (events_) events_->record_since((*shared_.events).*type, start, values...);
  }

 private:
  std::uint64_t slow_path(fencepost::coloured_pointer stale);
  fencepost::coloured_pointer announce(field to, const std::optional<object>& target) const;
  std::optional<object> object_for(fencepost::coloured_pointer pointer);

  runtime& shared_;
  const role role_;
  fencepost::epoch_domain::quiescent_handle thread_;
  fencepost::buffer_allocator<std::uint64_t>::handle buffers_;
  fencepost::mutator_log<std::uint64_t> overwritten_;
  fencepost::mutator_log<std::uint64_t> dirty_cards_;
  page_cursor copies_;
  std::optional<fencepost::event_recorder::handle> events_;
};

}  // namespace collector
