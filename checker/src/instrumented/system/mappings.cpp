// Anonymous mappings, which are blocks of the model's heap. Unmapping, discarding and protecting
// pages count as writes to them.
#include "instrumented/system/mappings.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <vector>

#include "instrumented/system/call.hpp"
#include "platform/pages.hpp"
#include "runtime/arena.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr int usual_protection = PROT_READ | PROT_WRITE;

struct protected_range {
  std::byte* start;
  std::size_t size;
  bool was_readable;
};

std::vector<protected_range>& protected_ranges() {
  static constinit std::vector<protected_range>* all = nullptr;
  if (all == nullptr) all = new std::vector<protected_range>();
  return *all;
}

bool may_be_unreadable(const std::byte* start, std::size_t size) {
  const ordinary_heap scope;
  return std::any_of(
      protected_ranges().begin(), protected_ranges().end(), [&](const protected_range& each) {
        return !each.was_readable && each.start < start + size && start < each.start + each.size;
      });
}

std::size_t in_whole_pages(std::size_t size) {
  const std::size_t page = platform::page_size();
  return (size + page - 1) / page * page;
}

bool is_page_start(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % platform::page_size() == 0;
}

void require_models_heap(const void* start, const char* what) {
  if (!model_memory::is_heap(start)) refuse(what);
}

// The protection is real, so that an access which it forbids is a crash.
void protect_pages(void* start, std::size_t size, int protection) {
  if ((protection & PROT_EXEC) != 0) refuse("making memory executable");
  if (protection != usual_protection) {
    const ordinary_heap scope;
    protected_ranges().push_back(
        {static_cast<std::byte*>(start), size, (protection & PROT_READ) != 0});
  }
  mprotect(start, size, protection);
}

void discard_pages(void* start, std::size_t size) {
  writes(start, size);
  platform::discard(start, size);
}

void* map_pages(void* wanted, std::size_t size, int protection, int flags) {
  if ((flags & MAP_ANONYMOUS) == 0) refuse("mmap of a file");
  if (size == 0 || ((flags & MAP_FIXED) != 0 && !is_page_start(wanted))) {
    errno = EINVAL;
    return MAP_FAILED;
  }
  this_thread().loops.changed();
  size = in_whole_pages(size);
  void* start = wanted;
  if ((flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == 0) {
    start = model_memory::allocate_pages(size, this_thread().entry().return_address());
  } else if ((flags & MAP_FIXED) != 0 && model_memory::is_mapping(wanted, size)) {
    discard_pages(start, size);
  } else {
    refuse("mmap at a fixed address that the model has not mapped");
  }
  if (start == nullptr) {
    errno = ENOMEM;
    return MAP_FAILED;
  }
  if (protection != usual_protection || start == wanted) protect_pages(start, size, protection);
  return start;
}

int unmap_pages(void* start, std::size_t size) {
  if (size == 0 || !is_page_start(start)) return fail_with(EINVAL);
  size = in_whole_pages(size);
  require_models_heap(start, "munmap of memory that the model did not map");
  if (!model_memory::is_mapping(start, size)) {
    this_execution().fail(failure_kind::use_after_destroy,
                          "munmap of pages that are not mapped, and so may be another mapping's",
                          caller());
  }
  this_run().freeing(start, size, caller());
  model_memory::release_pages(start, size);
  return 0;
}

int change_protection(void* start, std::size_t size, int protection) {
  if (!is_page_start(start)) return fail_with(EINVAL);
  require_models_heap(start, "mprotect of memory that the model did not allocate");
  size = in_whole_pages(size);
  // A read that stays allowed cannot tell when this happened.
  const bool stays_readable =
      (protection & PROT_READ) != 0 && !may_be_unreadable(static_cast<std::byte*>(start), size);
  (stays_readable ? reads : writes)(start, size);
  this_thread().loops.changed();
  protect_pages(start, size, protection);
  return 0;
}

int advise_on_pages(void* start, std::size_t size, int advice) {
  if (!is_page_start(start)) return fail_with(EINVAL);
  if (advice != MADV_DONTNEED && advice != MADV_FREE && advice != MADV_REMOVE) return 0;
  require_models_heap(start, "discarding pages that the model did not allocate");
  size = in_whole_pages(size);
  // Pages that are only freed may keep their contents.
  if (advice == MADV_FREE && this_execution().choose(exact::operation::pick, 2, caller()) != 0) {
    writes(start, size);
  } else {
    discard_pages(start, size);
  }
  return 0;
}

std::size_t usable_size(void* block) {
  return model_memory::contains(block) ? model_memory::block_around(block).size
                                       : malloc_usable_size(block);
}

}  // namespace

void undo_protections() {
  for (const protected_range& each : protected_ranges())
    mprotect(each.start, each.size, usual_protection);
  protected_ranges().clear();
}

void* map_call(void* wanted, std::size_t size, int protection, int flags) {
  return map_pages(wanted, size, protection, flags);
}

int unmap_call(void* start, std::size_t size) { return unmap_pages(start, size); }

FENCEPOST_REPLACE(malloc_usable_size, &usable_size);
FENCEPOST_REPLACE(mmap, &map_pages);
FENCEPOST_REPLACE(mmap64, &map_pages);
FENCEPOST_REPLACE(munmap, &unmap_pages);
FENCEPOST_REPLACE(mprotect, &change_protection);
FENCEPOST_REPLACE(madvise, &advise_on_pages);
FENCEPOST_REPLACE(posix_madvise, &succeed);

}  // namespace fencepost::detail::instrumented
