// Ten threads each add one to a counter.
#include <stdatomic.h>
#include <stddef.h>

static atomic_int count;

static void* adder(void* unused) {
  (void)unused;
  atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
  return NULL;
}

#define THREADS EQUAL(10, adder)
#include "start.h"
