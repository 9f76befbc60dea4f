// A sequence lock. A writer makes the count odd while it changes a pair, and a reader tries again
// unless the count was even and the same before and after it read the pair.
#pragma once

#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_uint sequence;
static atomic_int first;
static atomic_int second;

static unsigned begin_write(void) {
  for (;;) {
    unsigned seen = atomic_load_explicit(&sequence, memory_order_relaxed);
    if (seen % 2 != 0) continue;
    if (atomic_compare_exchange_weak_explicit(&sequence, &seen, seen + 1, memory_order_acquire,
                                              memory_order_relaxed)) {
      return seen;
    }
  }
}

static void* writer(void* unused) {
  (void)unused;
  const unsigned before = begin_write();
  atomic_thread_fence(memory_order_release);
  const int value = atomic_load_explicit(&first, memory_order_relaxed) + 1;
  atomic_store_explicit(&first, value, memory_order_relaxed);
  atomic_store_explicit(&second, value, memory_order_relaxed);
  atomic_store_explicit(&sequence, before + 2, memory_order_release);
  return NULL;
}

static void* reader(void* unused) {
  (void)unused;
  for (;;) {
    const unsigned before = atomic_load_explicit(&sequence, memory_order_acquire);
    if (before % 2 != 0) continue;
    const int one = atomic_load_explicit(&first, memory_order_relaxed);
    const int other = atomic_load_explicit(&second, memory_order_relaxed);
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load_explicit(&sequence, memory_order_relaxed) != before) continue;
    assert(one == other);
    return NULL;
  }
}
