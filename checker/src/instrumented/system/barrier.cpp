// Barriers. The kernel word counts the threads that have arrived, and above them the rounds.
#include <pthread.h>

#include <cstring>

#include "instrumented/system/call.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::uint64_t one_round = std::uint64_t{1} << 32;

std::uint64_t start_of_next_round(std::uint64_t state) {
  return state - state % one_round + one_round;
}

// The operand is the number of threads that meet.
constexpr transition arriving{
    "arrive", [](const access_payload& access, std::uint64_t state) {
      const bool is_last = state % one_round + 1 == access.operand;
      return transition::writes(is_last ? start_of_next_round(state) : state + 1);
    }};
constexpr transition leaving_barrier{
    "leave", [](const access_payload& access, std::uint64_t state) {
      return state == access.operand ? transition::only_reads() : transition::impossible();
    }};

// glibc keeps the count in a barrier's third word, so one that was made before the model has it
// too.
std::uint32_t count_of_barrier(const pthread_barrier_t* barrier) {
  uses_object(barrier);
  require_alive(barrier, "barrier");
  std::uint32_t count = 0;
  std::memcpy(&count, barrier->__size + 2 * sizeof count, sizeof count);
  if (count == 0) {
    this_execution().fail(failure_kind::uninitialised,
                          "a thread uses a barrier that was never initialised", caller());
  }
  return count;
}

int init_barrier(pthread_barrier_t* barrier, const pthread_barrierattr_t* attributes,
                 unsigned count) {
  writes(barrier, sizeof *barrier);
  return pthread_barrier_init(barrier, attributes, count);
}

int destroy_barrier(pthread_barrier_t* barrier) {
  count_of_barrier(barrier);
  writes(barrier, sizeof *barrier);
  mark_destroyed(barrier);
  return 0;
}

int wait_at_barrier(pthread_barrier_t* barrier) {
  const std::uint32_t count = count_of_barrier(barrier);
  this_thread().loops.changed();
  const std::uint64_t found = apply(kernel_word_of(barrier), arriving, count, ordering::both).value;
  const bool is_last = found % one_round + 1 == count;
  if (!is_last)
    apply(kernel_word_of(barrier), leaving_barrier, start_of_next_round(found), ordering::acquire);
  return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

}  // namespace

FENCEPOST_REPLACE(pthread_barrier_init, &init_barrier);
FENCEPOST_REPLACE(pthread_barrier_destroy, &destroy_barrier);
FENCEPOST_REPLACE(pthread_barrier_wait, &wait_at_barrier);

}  // namespace fencepost::detail::instrumented
