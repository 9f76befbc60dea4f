// Eighteen threads each load what one more thread stores.
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

static atomic_int flag;

static void* writer(void* unused) {
  (void)unused;
  atomic_store_explicit(&flag, 1, memory_order_relaxed);
  return NULL;
}

static void* reader(void* unused) {
  (void)unused;
  return (void*)(intptr_t)atomic_load_explicit(&flag, memory_order_relaxed);
}

#define THREADS EQUAL(1, writer) EQUAL(18, reader)
#include "start.h"
