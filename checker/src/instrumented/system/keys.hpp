// Thread-specific data, for the calls that stand on POSIX's.
#pragma once

#include <pthread.h>

namespace fencepost::detail::instrumented {

int create_key(pthread_key_t* key, void (*destroy)(void*));
int create_key_outside_model(pthread_key_t* key, void (*destroy)(void*));
int delete_key(pthread_key_t key);
void* get_specific(pthread_key_t key);
int set_specific(pthread_key_t key, void* value);

}  // namespace fencepost::detail::instrumented
