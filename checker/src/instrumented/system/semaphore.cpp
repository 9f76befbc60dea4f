// Semaphores. The first word of one is its count.
#include <semaphore.h>

#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"

namespace fencepost::detail::instrumented {
namespace {

std::optional<std::uint32_t> one_less(std::uint32_t count) {
  return count != 0 ? std::optional(count - 1) : std::nullopt;
}

int take_semaphore(void* semaphore) {
  update_word_when(semaphore, one_less, false);
  return 0;
}

int init_semaphore(sem_t* semaphore, int /*shared*/, unsigned count) {
  writes(semaphore, sizeof *semaphore);
  return sem_init(semaphore, 0, count);
}

int post_semaphore(void* semaphore) {
  operate_on_word(semaphore, atomic_kind::add, 1, std::memory_order_release);
  return 0;
}

int try_semaphore(void* semaphore) {
  return update_word_when(semaphore, one_less, true) ? 0 : fail_with(EAGAIN);
}

int take_semaphore_until(void* semaphore, const timespec* deadline) {
  return try_until<&try_semaphore>(semaphore, deadline) == 0 ? 0 : fail_with(ETIMEDOUT);
}

}  // namespace

FENCEPOST_REPLACE(sem_init, &init_semaphore);
FENCEPOST_REPLACE(sem_post, &post_semaphore);
FENCEPOST_REPLACE(sem_wait, &take_semaphore);
FENCEPOST_REPLACE(sem_trywait, &try_semaphore);
FENCEPOST_REPLACE(sem_timedwait, &take_semaphore_until);
FENCEPOST_REPLACE(sem_clockwait, &on_any_clock<&take_semaphore_until>);

}  // namespace fencepost::detail::instrumented
