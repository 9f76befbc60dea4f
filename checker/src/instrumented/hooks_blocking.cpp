// Locks, waits, sleeps and clocks.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <algorithm>
#include <cerrno>

#include <ctime>

#include <fmt/core.h>

#include "instrumented/run.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::int64_t one_second = 1'000'000'000;
// Every clock starts here, since programs take a time of zero for "never".
constexpr std::int64_t clock_origin = 1'000'000 * one_second;
constexpr std::int64_t most_seconds = std::int64_t{1} << 30;

std::int64_t nanoseconds_in(const timespec& span) {
  return std::clamp<std::int64_t>(span.tv_sec, 0, most_seconds) * one_second + span.tv_nsec;
}

void pass_until(const timespec& deadline) {
  std::int64_t& now = this_run().time();
  now = std::max(now, nanoseconds_in(deadline) - clock_origin);
}

int fail_with(int error) {
  errno = error;
  return -1;
}

int get_time(clockid_t /*clock*/, timespec* out) {
  const std::int64_t now = clock_origin + this_run().read_clock();
  this_run().plain_access(out, sizeof *out, memory_access::writes);
  *out = {now / one_second, now % one_second};
  return 0;
}

int get_time_of_day(timeval* out) {
  const std::int64_t now = clock_origin + this_run().read_clock();
  this_run().plain_access(out, sizeof *out, memory_access::writes);
  *out = {now / one_second, now % one_second / 1000};
  return 0;
}

time_t get_seconds(time_t* out) {
  const time_t now = (clock_origin + this_run().read_clock()) / one_second;
  if (out != nullptr) *out = now;
  return now;
}

int sleep_for(const timespec* span) {
  this_run().time() += nanoseconds_in(*span);
  return 0;
}

int sleep_on_clock(clockid_t /*clock*/, int flags, const timespec* given) {
  if ((flags & TIMER_ABSTIME) == 0) return sleep_for(given);
  pass_until(*given);
  return 0;
}

template <std::int64_t Unit>
int sleep_in_units(unsigned count) {
  this_run().time() += count * Unit;
  return 0;
}

bool is_recursive(const void* mutex) {
  return (static_cast<const pthread_mutex_t*>(mutex)->__data.__kind & 3) == PTHREAD_MUTEX_RECURSIVE;
}

int lock_mutex(pthread_mutex_t* mutex) {
  this_run().acquire_mutex(mutex, is_recursive(mutex), false);
  return 0;
}

int try_mutex(void* mutex) {
  return this_run().acquire_mutex(mutex, is_recursive(mutex), true) ? 0 : EBUSY;
}

int unlock_mutex(pthread_mutex_t* mutex) {
  this_run().release_mutex(mutex, is_recursive(mutex));
  return 0;
}

int lock_spin(void* lock) { return this_run().acquire_mutex(lock, false, false) ? 0 : EBUSY; }
int try_spin(void* lock) { return this_run().acquire_mutex(lock, false, true) ? 0 : EBUSY; }
int unlock_spin(void* lock) {
  this_run().release_mutex(lock, false);
  return 0;
}

// Taking a lock after a while is the same as trying it later, which the search does anyway.
template <auto Try>
int try_until(void* object, const timespec* deadline) {
  if (Try(object) == 0) return 0;
  pass_until(*deadline);
  return ETIMEDOUT;
}

template <auto Timed>
int on_any_clock(void* object, clockid_t /*clock*/, const timespec* deadline) {
  return Timed(object, deadline);
}

int wait_on(const void* condition, const void* mutex) {
  this_run().wait_on_condition(condition, mutex, false);
  return 0;
}

int wait_until(const void* condition, const void* mutex, const timespec* deadline) {
  if (!this_run().wait_on_condition(condition, mutex, true)) return 0;
  pass_until(*deadline);
  return ETIMEDOUT;
}

int wait_on_clock(const void* condition, const void* mutex, clockid_t /*clock*/,
                  const timespec* deadline) {
  return wait_until(condition, mutex, deadline);
}

template <bool All>
int signal_waiters(const void* condition) {
  this_run().signal_condition(condition, All);
  return 0;
}

// Semaphores and reader-writer locks are a 32-bit count, in the first word of the object.
atomic_outcome count_op(void* object, atomic_kind kind, std::uint32_t operand,
                        std::memory_order order, std::uint64_t expected = 0) {
  return this_run().atomic_access(
      {object, 4, kind, operand, order, expected,
       kind == atomic_kind::strong_cas ? std::optional(std::memory_order_relaxed) : std::nullopt,
       true});
}

constexpr std::uint32_t writer_holds = 1U << 31;

enum class claim : std::uint8_t { unit, reader, writer };

// Zero, or EBUSY if it is only trying.
template <claim Claim, bool Trying>
int take_from_count(void* object) {
  run& model = this_run();
  if (Trying) model.poll(object);
  for (;;) {
    const std::uint64_t mark = model.begin_attempt();
    const auto count = static_cast<std::uint32_t>(
        count_op(object, atomic_kind::load, 0, std::memory_order_relaxed).value);
    const bool open = Claim == claim::unit     ? count != 0
                      : Claim == claim::reader ? count != writer_holds
                                               : count == 0;
    if (!open && Trying) return EBUSY;
    const std::uint32_t next = Claim == claim::unit     ? count - 1
                               : Claim == claim::reader ? count + 1
                                                        : writer_holds;
    if (open &&
        count_op(object, atomic_kind::strong_cas, next, std::memory_order_acquire, count).wrote) {
      return 0;
    }
    // After a lost CAS as well: the execution in which the load comes later is searched too.
    model.attempt_failed(mark, model.caller());
  }
}

int unlock_shared(void* lock) {
  // Memory holds the latest count that has run, and nobody changes it under a writer.
  const bool writer = *static_cast<const std::uint32_t*>(lock) == writer_holds;
  count_op(lock, atomic_kind::subtract, writer ? writer_holds : 1, std::memory_order_release);
  return 0;
}

int init_semaphore(sem_t* semaphore, int /*shared*/, unsigned count) {
  this_run().plain_access(semaphore, sizeof *semaphore, memory_access::writes);
  return sem_init(semaphore, 0, count);
}

int post_semaphore(void* semaphore) {
  count_op(semaphore, atomic_kind::add, 1, std::memory_order_release);
  return 0;
}

int try_semaphore(void* semaphore) {
  return take_from_count<claim::unit, true>(semaphore) == 0 ? 0 : fail_with(EAGAIN);
}

int take_semaphore_until(void* semaphore, const timespec* deadline) {
  return try_until<&try_semaphore>(semaphore, deadline) == 0 ? 0 : fail_with(ETIMEDOUT);
}

long system_call(long number, std::uint32_t* word, int operation, std::uint32_t value,
                 const timespec* timeout) {
  run& model = this_run();
  const int command = operation & FUTEX_CMD_MASK;
  if (number == SYS_gettid) return 1000 + model.current_thread();
  if (number == SYS_futex && (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)) {
    model.notify_waiters(word, sizeof *word, value > 1);
    return 0;
  }
  if (number != SYS_futex || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)) {
    const ordinary_heap scope;
    model.fail(failure_kind::misuse, fmt::format("system call {} is not modelled", number),
               model.caller());
  }
  if (timeout == nullptr) {
    count_op(word, atomic_kind::wait, value, std::memory_order_relaxed);
    return 0;
  }
  if (count_op(word, atomic_kind::load, 0, std::memory_order_relaxed).value != value) return 0;
  if (command == FUTEX_WAIT) sleep_for(timeout);
  if (command == FUTEX_WAIT_BITSET) pass_until(*timeout);
  return fail_with(ETIMEDOUT);
}

// For <bits/atomic_wait.h>. Outside a model they return false, and the library does the work.
bool expect_wait(const void* old, std::size_t size) {
  this_run().expect_wait(old, size);
  return true;
}

bool wait_for_change(const void* address, std::size_t size) {
  this_run().wait_for_change(address, size);
  return true;
}

bool notify_waiters(const void* address, std::size_t size, bool all) {
  this_run().notify_waiters(address, size, all);
  return true;
}

bool not_in_model() { return false; }

}  // namespace

FENCEPOST_REPLACE(clock_gettime, &get_time);
FENCEPOST_REPLACE(gettimeofday, &get_time_of_day);
FENCEPOST_REPLACE(time, &get_seconds);
FENCEPOST_REPLACE(nanosleep, &sleep_for);
FENCEPOST_REPLACE(clock_nanosleep, &sleep_on_clock);
FENCEPOST_REPLACE(usleep, &sleep_in_units<1000>);
FENCEPOST_REPLACE(sleep, &sleep_in_units<one_second>);

FENCEPOST_REPLACE(pthread_mutex_lock, &lock_mutex);
FENCEPOST_REPLACE(pthread_mutex_trylock, &try_mutex);
FENCEPOST_REPLACE(pthread_mutex_timedlock, &try_until<&try_mutex>);
FENCEPOST_REPLACE(pthread_mutex_clocklock, &on_any_clock<&try_until<&try_mutex>>);
FENCEPOST_REPLACE(pthread_mutex_unlock, &unlock_mutex);
FENCEPOST_REPLACE(pthread_spin_lock, &lock_spin);
FENCEPOST_REPLACE(pthread_spin_trylock, &try_spin);
FENCEPOST_REPLACE(pthread_spin_unlock, &unlock_spin);

FENCEPOST_REPLACE(pthread_cond_wait, &wait_on);
FENCEPOST_REPLACE(pthread_cond_timedwait, &wait_until);
FENCEPOST_REPLACE(pthread_cond_clockwait, &wait_on_clock);
FENCEPOST_REPLACE(pthread_cond_signal, &signal_waiters<false>);
FENCEPOST_REPLACE(pthread_cond_broadcast, &signal_waiters<true>);

#define FENCEPOST_SHARED_LOCK(side, kind)                                            \
  constexpr auto* try_##side##lock = &take_from_count<kind, true>;                   \
  FENCEPOST_REPLACE(pthread_rwlock_##side##lock, (&take_from_count<kind, false>));   \
  FENCEPOST_REPLACE(pthread_rwlock_try##side##lock, try_##side##lock);               \
  FENCEPOST_REPLACE(pthread_rwlock_timed##side##lock, &try_until<try_##side##lock>); \
  FENCEPOST_REPLACE(pthread_rwlock_clock##side##lock, &on_any_clock<&try_until<try_##side##lock>>)

FENCEPOST_SHARED_LOCK(rd, claim::reader);
FENCEPOST_SHARED_LOCK(wr, claim::writer);
FENCEPOST_REPLACE(pthread_rwlock_unlock, &unlock_shared);

FENCEPOST_REPLACE(sem_init, &init_semaphore);
FENCEPOST_REPLACE(sem_post, &post_semaphore);
FENCEPOST_REPLACE(sem_wait, (&take_from_count<claim::unit, false>));
FENCEPOST_REPLACE(sem_trywait, &try_semaphore);
FENCEPOST_REPLACE(sem_timedwait, &take_semaphore_until);
FENCEPOST_REPLACE(sem_clockwait, &on_any_clock<&take_semaphore_until>);

FENCEPOST_REPLACE(syscall, &system_call);
FENCEPOST_HOOK(fencepost_expect_wait, &expect_wait, &not_in_model);
FENCEPOST_HOOK(fencepost_wait_for_change, &wait_for_change, &not_in_model);
FENCEPOST_HOOK(fencepost_notify, &notify_waiters, &not_in_model);

}  // namespace fencepost::detail::instrumented
