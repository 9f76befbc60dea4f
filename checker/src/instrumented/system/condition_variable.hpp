// Condition variables, for the calls that stand on POSIX's.
#pragma once

#include <pthread.h>

namespace fencepost::detail::instrumented {

// These return 0 or an error number. `deadline` may be null.
int wait_on_condition(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline);
int signal_condition(pthread_cond_t* condition, bool all);
int init_condition(pthread_cond_t* condition, const pthread_condattr_t* attributes);
int destroy_condition(pthread_cond_t* condition);

}  // namespace fencepost::detail::instrumented
