// flockfile and its like, for the standard output and error. Each has a recursive mutex, which the
// functions that print do not take: a model cannot read what it has printed.
#include <pthread.h>

#include <array>
#include <cstdio>

#include "instrumented/system/call.hpp"
#include "instrumented/system/mutex.hpp"

namespace fencepost::detail::instrumented {
namespace {

constinit std::array<pthread_mutex_t, 2> stream_locks{
    {PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP}};

pthread_mutex_t* lock_of_stream(const FILE* stream) {
  if (stream != stdout && stream != stderr) {
    refuse("flockfile on a stream other than stdout and stderr");
  }
  return &stream_locks[stream == stdout ? 0 : 1];
}

void lock_stream(FILE* stream) { lock_mutex(lock_of_stream(stream), locking::waits); }
int try_to_lock_stream(FILE* stream) { return lock_mutex(lock_of_stream(stream), locking::tries); }
void unlock_stream(FILE* stream) { unlock_mutex(lock_of_stream(stream)); }

}  // namespace

FENCEPOST_REPLACE(flockfile, &lock_stream);
FENCEPOST_REPLACE(ftrylockfile, &try_to_lock_stream);
FENCEPOST_REPLACE(funlockfile, &unlock_stream);

}  // namespace fencepost::detail::instrumented
