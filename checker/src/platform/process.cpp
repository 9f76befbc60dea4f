#include "platform/process.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

namespace fencepost::detail::platform {

void die_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void exit_at_once(int status) {
  for (;;) syscall(SYS_exit_group, status);
}

int open_private_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC); }

std::optional<std::size_t> terminal_columns(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

}  // namespace fencepost::detail::platform
