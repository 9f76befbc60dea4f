// Twelve threads each try one CAS, from their number to the next.
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

static atomic_int reached;

static void* extender(void* number) {
  int expected = (int)(intptr_t)number;
  atomic_compare_exchange_strong_explicit(&reached, &expected, expected + 1, memory_order_relaxed,
                                          memory_order_relaxed);
  return NULL;
}

#define THREADS NUMBERED(12, extender)
#include "start.h"
