// A bounded queue for many producers and consumers, with two of each. Every cell has a sequence
// number that says whose turn it is, and a thread claims a position by CAS.
#include <assert.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { capacity = 2 };

static struct cell {
  atomic_uint turn;
  int value;
} cells[capacity];
static atomic_uint head;
static atomic_uint tail;

static void set_up(void) {
  for (unsigned i = 0; i < capacity; ++i) atomic_init(&cells[i].turn, i);
}

static bool try_push(int value) {
  for (;;) {
    unsigned position = atomic_load_explicit(&tail, memory_order_relaxed);
    struct cell* cell = &cells[position % capacity];
    const int ahead = (int)(atomic_load_explicit(&cell->turn, memory_order_acquire) - position);
    if (ahead < 0) return false;
    if (ahead == 0 &&
        atomic_compare_exchange_weak_explicit(&tail, &position, position + 1, memory_order_relaxed,
                                              memory_order_relaxed)) {
      cell->value = value;
      atomic_store_explicit(&cell->turn, position + 1, memory_order_release);
      return true;
    }
  }
}

static bool try_pop(int* value) {
  for (;;) {
    unsigned position = atomic_load_explicit(&head, memory_order_relaxed);
    struct cell* cell = &cells[position % capacity];
    const int ahead = (int)(atomic_load_explicit(&cell->turn, memory_order_acquire) - position - 1);
    if (ahead < 0) return false;
    if (ahead == 0 &&
        atomic_compare_exchange_weak_explicit(&head, &position, position + 1, memory_order_relaxed,
                                              memory_order_relaxed)) {
      *value = cell->value;
      atomic_store_explicit(&cell->turn, position + capacity, memory_order_release);
      return true;
    }
  }
}

static void* producer(void* number) {
  while (!try_push((int)(intptr_t)number + 1)) {
  }
  return NULL;
}

static void* consumer(void* unused) {
  (void)unused;
  int value = 0;
  while (!try_pop(&value)) {
  }
  assert(value == 1 || value == 2);
  return NULL;
}

#define SET_UP set_up
#define THREADS NUMBERED(2, producer) EQUAL(2, consumer)
#include "start.h"
