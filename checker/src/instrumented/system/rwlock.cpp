// Reader-writer locks.
//
// POSIX makes every unlock synchronise with later locks. In C++ one reader's does not with
// another's, so a reader of a std::shared_mutex acquires from a second word, which only writers
// write. It holds the number of writers so far, as the lock's own word does.
#include <pthread.h>

#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"
#include "instrumented/system/holds.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::uint64_t one_reader = 1;
constexpr std::uint64_t all_readers = 0xffff;
constexpr std::uint64_t the_writer = 1 << 16;
constexpr std::uint64_t one_waiting_writer = 1 << 17;
constexpr std::uint64_t all_waiting_writers = 0x7f * one_waiting_writer;
constexpr int writers_so_far_shift = 24;

transition::outcome add_unless(std::uint64_t state, std::uint64_t obstacles, std::uint64_t added) {
  return (state & obstacles) != 0 ? transition::impossible() : transition::writes(state + added);
}

constexpr transition read_locking{"rdlock", [](const access_payload&, std::uint64_t state) {
                                    return add_unless(state, the_writer | all_waiting_writers,
                                                      one_reader);
                                  }};
// The operand takes the thread off the waiting writers, if it is among them.
constexpr transition write_locking{"wrlock", [](const access_payload& access, std::uint64_t state) {
                                     return add_unless(state, the_writer | all_readers,
                                                       the_writer - access.operand);
                                   }};
constexpr transition queueing_to_write{"queue to write",
                                       [](const access_payload&, std::uint64_t state) {
                                         return transition::writes(state + one_waiting_writer);
                                       }};
constexpr transition unlocking_shared{"unlock",
                                      [](const access_payload& access, std::uint64_t state) {
                                        return transition::writes(state + access.operand);
                                      }};
constexpr transition publishing_writer{"", [](const access_payload& access, std::uint64_t) {
                                         return transition::writes(access.operand);
                                       }};
constexpr transition seeing_writer{"", [](const access_payload& access, std::uint64_t writers) {
                                     return writers == access.operand ? transition::only_reads()
                                                                      : transition::impossible();
                                   }};

void uses_rwlock(const pthread_rwlock_t* lock) {
  uses_object(lock);
  require_alive(lock, "reader-writer lock");
}

int init_rwlock(pthread_rwlock_t* lock, const pthread_rwlockattr_t* attributes) {
  writes(lock, sizeof *lock);
  require_no_holds_within(lock, sizeof *lock, caller());
  return pthread_rwlock_init(lock, attributes);
}

int destroy_rwlock(pthread_rwlock_t* lock) {
  uses_rwlock(lock);
  init_rwlock(lock, nullptr);
  mark_destroyed(lock);
  return 0;
}

template <if_impossible Then>
int lock_to_read(pthread_rwlock_t* lock) {
  uses_rwlock(lock);
  const bool is_cxx = is_called_by_library();
  if (const hold* held = own_hold_of(lock)) {
    if (is_cxx) misuse("a thread locks a shared mutex that it already holds");
    if (!held->is_shared) return Then == if_impossible::fail ? EBUSY : EDEADLK;
  }
  watch_for_loop_on(lock);
  if (Then == if_impossible::fail && is_cxx && happens_spuriously()) return EBUSY;
  const atomic_outcome found = apply(kernel_word_of(lock), read_locking, 0,
                                     is_cxx ? ordering::none : ordering::acquire, Then);
  if (!found.wrote) return EBUSY;
  if (is_cxx) {
    apply(kernel_word_of(lock, 1), seeing_writer, found.value >> writers_so_far_shift,
          ordering::acquire);
  }
  add_hold(lock, true);
  return 0;
}

template <if_impossible Then>
int lock_to_write(pthread_rwlock_t* lock) {
  uses_rwlock(lock);
  if (const hold* held = own_hold_of(lock); held != nullptr && !held->is_shared) {
    return Then == if_impossible::fail ? EBUSY : EDEADLK;
  }
  watch_for_loop_on(lock);
  if (Then == if_impossible::fail && is_called_by_library() && happens_spuriously()) return EBUSY;
  const bool queues = Then == if_impossible::wait &&
                      lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
  if (queues) apply(kernel_word_of(lock), queueing_to_write, 0, ordering::none);
  const atomic_outcome found = apply(kernel_word_of(lock), write_locking,
                                     queues ? one_waiting_writer : 0, ordering::acquire, Then);
  if (!found.wrote) return EBUSY;
  add_hold(lock);
  own_hold_of(lock)->found = found.value;
  return 0;
}

template <auto Try>
int lock_shared_until(pthread_rwlock_t* lock, const timespec* deadline) {
  return Try(lock) == 0 ? 0 : time_out_at(deadline);
}

int unlock_shared(pthread_rwlock_t* lock) {
  uses_rwlock(lock);
  if (own_hold_of(lock) == nullptr)
    misuse("a thread unlocked a reader-writer lock that it does not hold");
  const hold held = *own_hold_of(lock);
  drop_hold(lock);
  if (!held.is_shared) {
    apply(kernel_word_of(lock, 1), publishing_writer, (held.found >> writers_so_far_shift) + 1,
          ordering::release);
  }
  const std::uint64_t change =
      held.is_shared ? -one_reader : (std::uint64_t{1} << writers_so_far_shift) - the_writer;
  apply(kernel_word_of(lock), unlocking_shared, change, ordering::release);
  return 0;
}

constexpr auto* try_to_read = &lock_to_read<if_impossible::fail>;
constexpr auto* try_to_write = &lock_to_write<if_impossible::fail>;

}  // namespace

FENCEPOST_REPLACE(pthread_rwlock_init, &init_rwlock);
FENCEPOST_REPLACE(pthread_rwlock_destroy, &destroy_rwlock);
FENCEPOST_REPLACE(pthread_rwlock_rdlock, &lock_to_read<if_impossible::wait>);
FENCEPOST_REPLACE(pthread_rwlock_tryrdlock, try_to_read);
FENCEPOST_REPLACE(pthread_rwlock_timedrdlock, &lock_shared_until<try_to_read>);
FENCEPOST_REPLACE(pthread_rwlock_clockrdlock,
                  (&on_any_clock<pthread_rwlock_t, &lock_shared_until<try_to_read>>));
FENCEPOST_REPLACE(pthread_rwlock_wrlock, &lock_to_write<if_impossible::wait>);
FENCEPOST_REPLACE(pthread_rwlock_trywrlock, try_to_write);
FENCEPOST_REPLACE(pthread_rwlock_timedwrlock, &lock_shared_until<try_to_write>);
FENCEPOST_REPLACE(pthread_rwlock_clockwrlock,
                  (&on_any_clock<pthread_rwlock_t, &lock_shared_until<try_to_write>>));
FENCEPOST_REPLACE(pthread_rwlock_unlock, &unlock_shared);

}  // namespace fencepost::detail::instrumented
