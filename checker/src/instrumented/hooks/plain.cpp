// Plain accesses: the compiler's hooks.
#include <array>

#include "instrumented/front_end.hpp"
#include "instrumented/machine_code/announcements.hpp"

namespace fencepost::detail::instrumented {
namespace {

void nothing() {}

template <std::uint8_t Kind>
void accesses_range(const void* address, std::size_t size) {
  if (size != 0) this_run().memory().access(address, size, Kind | memory_access::announced);
}

template <std::size_t Size, std::uint8_t Kind>
[[gnu::flatten]] void accesses_fixed(const void* address) {
  accesses_range<Kind>(address, Size);
}

// A destructor stores the pointer that is already there, and the store is then no more than a read.
void updates_vtable(void* const* address, const void* table) {
  (*address != table ? accesses_range<memory_access::writes>
                     : accesses_range<memory_access::reads>)(address, sizeof table);
}

}  // namespace

// clang-format off
#define FENCEPOST_FOR_EACH_SIZE_OF(apply, aligned, unaligned, kind) \
  apply(aligned, 1, kind) apply(aligned, 2, kind) apply(aligned, 4, kind) apply(aligned, 8, kind) \
  apply(aligned, 16, kind) apply(unaligned, 2, kind) apply(unaligned, 4, kind) \
  apply(unaligned, 8, kind) apply(unaligned, 16, kind)
#define FENCEPOST_FOR_EACH_SIZE(apply) \
  FENCEPOST_FOR_EACH_SIZE_OF(apply, __tsan_, __tsan_unaligned_, memory_access::reads) \
  FENCEPOST_FOR_EACH_SIZE_OF(apply, __tsan_volatile_, __tsan_unaligned_volatile_, \
                             memory_access::is_volatile)
// clang-format on

#define FENCEPOST_ACCESS_HOOKS(prefix, size, kind)                                             \
  FENCEPOST_HOOK(prefix##read##size, (&accesses_fixed<size, kind>), &nothing);                 \
  FENCEPOST_HOOK(prefix##write##size, (&accesses_fixed<size, (kind) | memory_access::writes>), \
                 &nothing);

FENCEPOST_FOR_EACH_SIZE(FENCEPOST_ACCESS_HOOKS)
FENCEPOST_HOOK(__tsan_read_range, &accesses_range<memory_access::reads>, &nothing);
FENCEPOST_HOOK(__tsan_write_range, &accesses_range<memory_access::writes>, &nothing);
FENCEPOST_HOOK(__tsan_vptr_read, (&accesses_fixed<8, memory_access::reads>), &nothing);
FENCEPOST_HOOK(__tsan_vptr_update, &updates_vtable, &nothing);

#define FENCEPOST_DECLARE_HOOKS(prefix, size, kind) \
  void prefix##read##size();                        \
  void prefix##write##size();
#define FENCEPOST_LIST_HOOKS(prefix, size, kind) \
  plain_hook{&prefix##read##size, {size, false}}, plain_hook{&prefix##write##size, {size, true}},

extern "C" {
FENCEPOST_FOR_EACH_SIZE(FENCEPOST_DECLARE_HOOKS)
FENCEPOST_DECLARE_HOOKS(__tsan_, _range, 0)
void __tsan_vptr_read();
void __tsan_vptr_update();
}

std::span<const plain_hook> plain_hooks() {
  static constexpr std::array hooks{
      plain_hook{&__tsan_read_range, {0, false}}, plain_hook{&__tsan_write_range, {0, true}},
      plain_hook{&__tsan_vptr_read, {8, false}}, plain_hook{&__tsan_vptr_update, {8, true}},
      FENCEPOST_FOR_EACH_SIZE(FENCEPOST_LIST_HOOKS)};
  return hooks;
}

}  // namespace fencepost::detail::instrumented
