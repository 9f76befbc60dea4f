// Follows a function's instructions in order, to tell which of its accesses a hook has announced.
//
// The compiler puts each hook's call just before its access. So a call grants as many bytes of
// reading or writing as it names, and the accesses after it use them up. An access that finds too
// few is assembly, or one that the compiler leaves out.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

namespace fencepost::detail::instrumented {

struct access_hook {
  std::size_t size;  // zero if its second argument gives the size
  bool writes;
};

struct plain_hook {
  void (*entry)();
  access_hook announces;
};

// Defined beside the hooks, in hooks/plain.cpp.
std::span<const plain_hook> plain_hooks();

class announcements {
 public:
  // The register of a call's second argument has been given a constant.
  void note_size(std::size_t size) { size_argument_ = size; }

  // Copying a structure takes two calls in a row, so only an access ends what the first granted.
  void hook_called(access_hook hook) {
    if (std::exchange(accessed_, false)) reading_ = writing_ = 0;
    (hook.writes ? writing_ : reading_) += hook.size != 0 ? hook.size : size_argument_;
  }

  void other_call() { *this = {}; }

  bool expects_write() const { return writing_ != 0; }

  bool covers(std::size_t size, bool writes) {
    accessed_ = true;
    return take(writes ? writing_ : reading_, size);
  }

 private:
  // Compilers copy an odd size by moves that overlap, so the last may be larger than what is left.
  static bool take(std::size_t& granted, std::size_t size) {
    if (granted == 0) return false;
    granted -= std::min(granted, size);
    return true;
  }

  std::size_t reading_ = 0;
  std::size_t writing_ = 0;
  std::size_t size_argument_ = 0;
  bool accessed_ = false;
};

}  // namespace fencepost::detail::instrumented
