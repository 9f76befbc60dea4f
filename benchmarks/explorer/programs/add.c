// Five threads each do two fetch_adds.
#include <stdatomic.h>
#include <stddef.h>

static atomic_int count;

static void* adder(void* unused) {
  (void)unused;
  atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
  return NULL;
}

#define THREADS EQUAL(5, adder)
#include "start.h"
