// open(), for the files in /sys that describe the machine. Libraries read them to tune themselves,
// and do without them where that folder is not mounted, as in many containers.
#include <fcntl.h>

#include <string_view>

#include "instrumented/imports/effects.hpp"
#include "instrumented/system/call.hpp"

namespace fencepost::detail::instrumented {
namespace {

int open_kernel_file(const char* path, int flags) {
  effects::read_string(path);
  if (!std::string_view(path).starts_with("/sys/") || (flags & O_ACCMODE) != O_RDONLY) {
    refuse("open");
  }
  this_run().context().note("the model looked for a file in /sys, and was told that there is none");
  return fail_with(ENOENT);
}

}  // namespace

FENCEPOST_REPLACE(open, &open_kernel_file);
FENCEPOST_REPLACE(open64, &open_kernel_file);

}  // namespace fencepost::detail::instrumented
