// Threads, for the calls that stand on POSIX's.
#pragma once

#include <pthread.h>

namespace fencepost::detail::instrumented {

// Fails as a misuse unless the handle names a thread of this run.
int number_of_thread(pthread_t handle);

int create_thread(pthread_t* handle, const pthread_attr_t* attributes, void* (*start)(void*),
                  void* argument);
void* join_thread(pthread_t handle);
int detach_thread(pthread_t handle);
pthread_t own_handle();

}  // namespace fencepost::detail::instrumented
