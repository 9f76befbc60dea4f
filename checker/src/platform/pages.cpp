#include "platform/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace fencepost::detail::platform {

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

bool map_at(std::uintptr_t start, std::size_t size) {
  void* const wanted = reinterpret_cast<void*>(start);
  return mmap(wanted, size, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == wanted;
}

void* map_shared(std::size_t size) {
  void* const mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return mapped != MAP_FAILED ? mapped : nullptr;
}

void unmap(void* start, std::size_t size) { munmap(start, size); }

void discard(void* start, std::size_t size) { madvise(start, size, MADV_DONTNEED); }

bool set_code_writable(std::uintptr_t page, bool writable) {
  return mprotect(reinterpret_cast<void*>(page), page_size(),
                  PROT_READ | PROT_EXEC | (writable ? PROT_WRITE : 0)) == 0;
}

}  // namespace fencepost::detail::platform
