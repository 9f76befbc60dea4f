// What every thread shares.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <fencepost/buffer_allocator.hpp>
#include <fencepost/colour_state.hpp>
#include <fencepost/completed_queue.hpp>
#include <fencepost/inspection.hpp>
#include <fencepost/load_barrier.hpp>
#include <fencepost/pacer.hpp>
#include <fencepost/tricolour_bitmap.hpp>
#include <fencepost/work_stealing.hpp>

#include "heap.hpp"
#include "journal.hpp"
#include "object.hpp"
#include "safepoint.hpp"
#include "weak_roots.hpp"

namespace collector {

struct settings {
  static constexpr std::size_t workers = 2;

  std::size_t threads() const { return mutators + workers + 1; }  // and the one that leads
  std::size_t pages() const { return (heap_mb << 20) / page_bytes; }

  // Each thread holds a partly filled page or two, which must be a small share of the heap.
  std::size_t least_heap_mb() const { return ((16 * threads() * page_bytes - 1) >> 20) + 1; }

  std::size_t mutators = 4;
  std::size_t heap_mb = 16;
  std::string recording;  // a file, or empty for none
  bool slow_path_disabled = false;
};

// A sum that orders nothing.
class tally : public std::atomic<std::uint64_t> {
 public:
  void add(std::uint64_t amount) { fetch_add(amount, std::memory_order_relaxed); }
  std::uint64_t total() const { return load(std::memory_order_relaxed); }
};

struct statistics {
  tally cycles;
  tally objects_checked;
  tally bytes_allocated;  // in whole pages
  tally bytes_moved;
  tally bytes_moved_by_mutators;
  tally nanoseconds_paced;
  tally nanoseconds_stalled;  // with no free page
};

struct runtime {
  // Publishes the inspection table. Throws std::invalid_argument if the heap is too small for the
  // threads, and std::system_error if the recording cannot be created.
  explicit runtime(const settings& chosen);

  // How many pages one relocation may fill. Mutators leave these free, and one more for each
  // thread to fill in part, so that copying an object never has to wait for memory.
  std::size_t copy_pages() const { return options.pages() / 8; }
  std::size_t spared_pages() const { return copy_pages() + options.threads(); }

  // Whether the present marking has found the object, or need not.
  bool is_live(std::uint64_t offset);

  const settings options;
  paged_heap heap;
  root_table roots;
  weak_root_table weak_roots;

  fencepost::colour_state colours;
  const fencepost::load_barrier barrier{colours};
  safepoint safepoints;
  fencepost::pacer pacer;

  fencepost::buffer_allocator<std::uint64_t> buffers;
  // The offsets of objects to which a pointer was overwritten during marking.
  fencepost::completed_queue<std::uint64_t> overwritten;
  fencepost::completed_queue<std::uint64_t> dirty_cards{buffers};  // of the weak roots
  // The offsets of objects that are marked and not yet traced.
  fencepost::work_stealing_set<std::uint64_t> grey{settings::workers};

  fencepost::tricolour_bitmap checked;  // the heap check's own marks
  statistics counted;
  std::unique_ptr<journal> events;  // null unless recording
  fencepost::inspection_table exported;
};

}  // namespace collector
