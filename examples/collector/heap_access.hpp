// One thread's way into the heap: the load barriers with their slow paths, and the handles that
// those need. Mutators and collector threads use the same one, so either may do the other's work.
#pragma once

#include <cstdint>
#include <optional>

#include <fencepost/buffer_queue.hpp>
#include <fencepost/epoch.hpp>
#include <fencepost/events.hpp>

#include "runtime.hpp"

namespace collector {

enum class role { mutator, collector };

class heap_access {
 public:
  heap_access(runtime& shared, role user);

  // These return the object where it now lives, or nothing for null.
  std::optional<object> load(field from);
  std::optional<object> load_weak(field from);  // does not keep the object alive

  void store(field to, const std::optional<object>& target);

  // Returns the new offset of an object in a page that is being evacuated.
  std::uint64_t relocate(page& home, std::uint64_t offset);

  // Gives the cursor a fresh page, unless that would leave fewer than `spared` free.
  bool refill(page_cursor& cursor, std::size_t spared);

  // Hands the objects that this thread has marked to the shared queue.
  void flush_marks() { marks_.flush(); }
  void recycle(fencepost::buffer_list<std::uint64_t> traced) {
    buffers_.release(std::move(traced));
  }

  // Records an event that began at `start`, such as &journal::pause, if there is a recording.
  template <class Type, class... Values>
  void record(Type journal::*type, fencepost::clock::time_point start, Values... values) {
    if (events_) events_->record_since((*shared_.events).*type, start, values...);
  }

 private:
  std::uint64_t slow_path(fencepost::coloured_pointer stale, bool keeps_alive);
  std::uint64_t present_offset(fencepost::coloured_pointer stale);
  void mark(std::uint64_t offset);
  std::optional<object> object_for(fencepost::coloured_pointer pointer);

  runtime& shared_;
  const role role_;
  fencepost::epoch_domain::handle page_reader_;
  fencepost::buffer_allocator<std::uint64_t>::handle buffers_;
  fencepost::local_queue<std::uint64_t> marks_;
  page_cursor copies_;
  std::optional<fencepost::event_recorder::handle> events_;
};

}  // namespace collector
