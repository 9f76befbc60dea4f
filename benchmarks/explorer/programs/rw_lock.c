// A reader-writer lock in one word. A thread adds its share, tests what was there before, and if
// the lock was taken subtracts its share and waits. One thread reads, one writes, and one does
// both.
#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>

enum { one_reader = 1, one_writer = 1 << 16 };

static atomic_int holders;
static int first;
static int second;

static void lock_shared(void) {
  while (atomic_fetch_add_explicit(&holders, one_reader, memory_order_acquire) >= one_writer) {
    atomic_fetch_sub_explicit(&holders, one_reader, memory_order_relaxed);
    while (atomic_load_explicit(&holders, memory_order_relaxed) >= one_writer) {
    }
  }
}

static void lock(void) {
  while (atomic_fetch_add_explicit(&holders, one_writer, memory_order_acquire) != 0) {
    atomic_fetch_sub_explicit(&holders, one_writer, memory_order_relaxed);
    while (atomic_load_explicit(&holders, memory_order_relaxed) != 0) {
    }
  }
}

static void* reader(void* unused) {
  (void)unused;
  lock_shared();
  assert(first == second);
  atomic_fetch_sub_explicit(&holders, one_reader, memory_order_release);
  return NULL;
}

static void* writer(void* unused) {
  (void)unused;
  lock();
  ++first;
  ++second;
  atomic_fetch_sub_explicit(&holders, one_writer, memory_order_release);
  return NULL;
}

static void* reader_and_writer(void* unused) {
  reader(unused);
  return writer(unused);
}

#define THREADS EQUAL(1, reader) EQUAL(1, writer) EQUAL(1, reader_and_writer)
#include "start.h"
