// Semaphores. One's own first word keeps the count that it began with, which may have been before
// the model ran, and its kernel word has the change since.
#include <semaphore.h>

#include <climits>
#include <cstring>

#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Each has the first count for its operand.
constexpr transition resetting_count{
    "sem_init", [](const access_payload&, std::uint64_t) { return transition::writes(0); }};
constexpr transition posting{"sem_post", [](const access_payload& access, std::uint64_t change) {
                               return access.operand + change < SEM_VALUE_MAX
                                          ? transition::writes(change + 1)
                                          : transition::impossible();
                             }};
constexpr transition taking_one{"sem_wait", [](const access_payload& access, std::uint64_t change) {
                                  return access.operand + change != 0
                                             ? transition::writes(change - 1)
                                             : transition::impossible();
                                }};
constexpr transition looking_at_count{
    "sem_getvalue", [](const access_payload&, std::uint64_t) { return transition::only_reads(); }};

std::uint32_t first_count_of(const sem_t* semaphore) {
  uses_object(semaphore);
  require_alive(semaphore, "semaphore");
  std::uint32_t count = 0;
  std::memcpy(&count, semaphore, sizeof count);
  return count;
}

int init_semaphore(sem_t* semaphore, int /*shared*/, unsigned count) {
  writes(semaphore, sizeof *semaphore);
  if (sem_init(semaphore, 0, count) != 0) return -1;
  apply(kernel_word_of(semaphore), resetting_count, 0, ordering::none);
  return 0;
}

int destroy_semaphore(sem_t* semaphore) {
  first_count_of(semaphore);
  writes(semaphore, sizeof *semaphore);
  mark_destroyed(semaphore);
  return 0;
}

int post_semaphore(sem_t* semaphore) {
  const std::uint32_t first = first_count_of(semaphore);
  this_thread().loops.changed();
  return apply(kernel_word_of(semaphore), posting, first, ordering::release, if_impossible::fail)
                 .wrote
             ? 0
             : fail_with(EOVERFLOW);
}

template <if_impossible Then>
int take_semaphore(sem_t* semaphore) {
  const std::uint32_t first = first_count_of(semaphore);
  if (Then == if_impossible::fail) watch_for_loop_on(semaphore);
  if (!apply(kernel_word_of(semaphore), taking_one, first, ordering::acquire, Then).wrote) {
    return fail_with(EAGAIN);
  }
  this_thread().loops.changed();
  return 0;
}

int take_semaphore_until(sem_t* semaphore, const timespec* deadline) {
  return take_semaphore<if_impossible::fail>(semaphore) == 0 ? 0 : fail_with(time_out_at(deadline));
}

int get_semaphore_value(sem_t* semaphore, int* count) {
  const std::uint32_t first = first_count_of(semaphore);
  watch_for_loop_on(semaphore);
  const std::uint64_t change =
      apply(kernel_word_of(semaphore), looking_at_count, 0, ordering::none).value;
  writes(count, sizeof *count);
  *count = static_cast<int>(first + change);
  return 0;
}

}  // namespace

FENCEPOST_REPLACE(sem_init, &init_semaphore);
FENCEPOST_REPLACE(sem_destroy, &destroy_semaphore);
FENCEPOST_REPLACE(sem_post, &post_semaphore);
FENCEPOST_REPLACE(sem_wait, &take_semaphore<if_impossible::wait>);
FENCEPOST_REPLACE(sem_trywait, &take_semaphore<if_impossible::fail>);
FENCEPOST_REPLACE(sem_timedwait, &take_semaphore_until);
FENCEPOST_REPLACE(sem_clockwait, (&on_any_clock<sem_t, &take_semaphore_until>));
FENCEPOST_REPLACE(sem_getvalue, &get_semaphore_value);

}  // namespace fencepost::detail::instrumented
