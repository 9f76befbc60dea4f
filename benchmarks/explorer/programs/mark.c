// Nine threads each set their own bit of a word.
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

static atomic_uint marks;

static void* marker(void* number) {
  atomic_fetch_or_explicit(&marks, 1U << (intptr_t)number, memory_order_relaxed);
  return NULL;
}

#define THREADS NUMBERED(9, marker)
#include "start.h"
