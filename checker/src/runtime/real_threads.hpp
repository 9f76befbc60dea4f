// Real threads, which an engine that does not model pthread_create must refuse.
#pragma once

#include <pthread.h>

namespace fencepost::detail {

// If set, called first when the program starts a thread outside a model.
inline void (*before_real_thread)() = nullptr;

// The C library's pthread_create. Inside a model that checks only cells, it is a misuse.
int create_real_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                       void* argument) noexcept;

}  // namespace fencepost::detail
