// Plain accesses: the compiler's hooks.
#include <array>

#include "instrumented/front_end.hpp"
#include "instrumented/machine_code/announcements.hpp"

namespace fencepost::detail::instrumented {
namespace {

void nothing() {}

template <std::size_t Size>
[[gnu::flatten]] void reads_fixed(const void* address) {
  reads(address, Size);
}

template <std::size_t Size>
[[gnu::flatten]] void writes_fixed(const void* address) {
  writes(address, Size);
}

// A destructor stores the pointer that is already there, and the store is then no more than a read.
void updates_vtable(void* const* address, const void* table) {
  (*address != table ? writes : reads)(address, sizeof table);
}

}  // namespace

// clang-format off
#define FENCEPOST_FOR_EACH_SIZE(apply) \
  apply(__tsan_, 1) apply(__tsan_, 2) apply(__tsan_, 4) apply(__tsan_, 8) apply(__tsan_, 16) \
  apply(__tsan_unaligned_, 2) apply(__tsan_unaligned_, 4) apply(__tsan_unaligned_, 8) \
  apply(__tsan_unaligned_, 16) \
  apply(__tsan_volatile_, 1) apply(__tsan_volatile_, 2) apply(__tsan_volatile_, 4) \
  apply(__tsan_volatile_, 8) apply(__tsan_volatile_, 16) apply(__tsan_unaligned_volatile_, 2) \
  apply(__tsan_unaligned_volatile_, 4) apply(__tsan_unaligned_volatile_, 8) \
  apply(__tsan_unaligned_volatile_, 16)
// clang-format on

#define FENCEPOST_ACCESS_HOOKS(prefix, size)                        \
  FENCEPOST_HOOK(prefix##read##size, &reads_fixed<size>, &nothing); \
  FENCEPOST_HOOK(prefix##write##size, &writes_fixed<size>, &nothing);

FENCEPOST_FOR_EACH_SIZE(FENCEPOST_ACCESS_HOOKS)
FENCEPOST_HOOK(__tsan_read_range, &reads, &nothing);
FENCEPOST_HOOK(__tsan_write_range, &writes, &nothing);
FENCEPOST_HOOK(__tsan_vptr_read, &reads_fixed<8>, &nothing);
FENCEPOST_HOOK(__tsan_vptr_update, &updates_vtable, &nothing);

#define FENCEPOST_DECLARE_HOOKS(prefix, size) \
  void prefix##read##size();                  \
  void prefix##write##size();
#define FENCEPOST_LIST_HOOKS(prefix, size) \
  plain_hook{&prefix##read##size, {size, false}}, plain_hook{&prefix##write##size, {size, true}},

extern "C" {
FENCEPOST_FOR_EACH_SIZE(FENCEPOST_DECLARE_HOOKS)
FENCEPOST_DECLARE_HOOKS(__tsan_, _range)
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
