// The checker's own way to the system calls that it makes and does not replace.
//
// A program may define any of these names, as its way to model a call that is refused. So
// localise.cmake turns the checker's calls of `name` into calls of `fencepost_library_name`.
#include "instrumented/hooks/entry.hpp"

#define FENCEPOST_OWN_CALL(name)                                                             \
  extern "C" long fencepost_library_##name(long p, long q, long r, long s, long t, long u) { \
    return (FENCEPOST_FORWARD(name))(p, q, r, s, t, u, 0);                                   \
  }

FENCEPOST_OWN_CALL(access)
FENCEPOST_OWN_CALL(close)
FENCEPOST_OWN_CALL(dup2)
FENCEPOST_OWN_CALL(fcntl)
FENCEPOST_OWN_CALL(fork)
FENCEPOST_OWN_CALL(fstat)
FENCEPOST_OWN_CALL(fsync)
FENCEPOST_OWN_CALL(getenv)
FENCEPOST_OWN_CALL(getpid)
FENCEPOST_OWN_CALL(getppid)
FENCEPOST_OWN_CALL(gettid)
FENCEPOST_OWN_CALL(ioctl)
FENCEPOST_OWN_CALL(isatty)
FENCEPOST_OWN_CALL(kill)
FENCEPOST_OWN_CALL(lstat)
FENCEPOST_OWN_CALL(mmap)
FENCEPOST_OWN_CALL(mprotect)
FENCEPOST_OWN_CALL(munmap)
FENCEPOST_OWN_CALL(open)
FENCEPOST_OWN_CALL(pipe2)
FENCEPOST_OWN_CALL(poll)
FENCEPOST_OWN_CALL(prctl)
FENCEPOST_OWN_CALL(raise)
FENCEPOST_OWN_CALL(read)
FENCEPOST_OWN_CALL(readlink)
FENCEPOST_OWN_CALL(setrlimit)
FENCEPOST_OWN_CALL(sigaction)
FENCEPOST_OWN_CALL(sigaltstack)
FENCEPOST_OWN_CALL(signal)
FENCEPOST_OWN_CALL(sigprocmask)
FENCEPOST_OWN_CALL(sysconf)
FENCEPOST_OWN_CALL(timer_create)
FENCEPOST_OWN_CALL(timer_delete)
FENCEPOST_OWN_CALL(timer_settime)
FENCEPOST_OWN_CALL(waitpid)
FENCEPOST_OWN_CALL(write)
