// Treiber's stack, with three threads that push and three that pop. Nodes are never freed.
#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct node {
  int value;
  struct node* next;
};

static _Atomic(struct node*) top;

static void push(int value) {
  struct node* added = malloc(sizeof *added);
  added->value = value;
  for (;;) {
    struct node* seen = atomic_load_explicit(&top, memory_order_relaxed);
    added->next = seen;
    if (atomic_compare_exchange_weak_explicit(&top, &seen, added, memory_order_release,
                                              memory_order_relaxed)) {
      return;
    }
  }
}

static struct node* pop(void) {
  for (;;) {
    struct node* seen = atomic_load_explicit(&top, memory_order_acquire);
    if (seen == NULL) return NULL;
    if (atomic_compare_exchange_weak_explicit(&top, &seen, seen->next, memory_order_relaxed,
                                              memory_order_relaxed)) {
      return seen;
    }
  }
}

static void* pusher(void* number) {
  push((int)(intptr_t)number + 1);
  return NULL;
}

static void* popper(void* unused) {
  (void)unused;
  const struct node* taken = pop();
  assert(taken == NULL || (taken->value >= 1 && taken->value <= 3));
  return NULL;
}

#define THREADS NUMBERED(3, pusher) EQUAL(3, popper)
#include "start.h"
