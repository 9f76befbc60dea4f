// Mutexes, for the calls that lock one besides pthread_mutex_lock().
#pragma once

#include <pthread.h>

#include <cstdint>

namespace fencepost::detail::instrumented {

enum class locking : std::uint8_t { waits, tries, tries_weakly };

// These return 0 or an error number, as POSIX's do.
int lock_mutex(pthread_mutex_t* mutex, locking how);
int unlock_mutex(pthread_mutex_t* mutex);
int destroy_mutex(pthread_mutex_t* mutex);
bool reports_errors(const pthread_mutex_t* mutex);

// A lock that is only an address, and no object.
bool acquire_bare_lock(const void* lock, locking how = locking::waits);
void release_bare_lock(const void* lock);

}  // namespace fencepost::detail::instrumented
