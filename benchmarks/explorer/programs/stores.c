// Two threads each store ten values to one location.
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { values = 10 };

static atomic_int latest;

static void* storer(void* number) {
  for (int value = 1; value <= values; ++value) {
    atomic_store_explicit(&latest, (int)(intptr_t)number * values + value, memory_order_relaxed);
  }
  return NULL;
}

#define THREADS NUMBERED(2, storer)
#include "start.h"
