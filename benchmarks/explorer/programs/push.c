// Five threads each push a node by strong CAS.
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { pushers = 5 };

static struct node { struct node* next; } nodes[pushers];
static _Atomic(struct node*) head;

static void* pusher(void* number) {
  struct node* own = &nodes[(intptr_t)number];
  struct node* seen = atomic_load_explicit(&head, memory_order_relaxed);
  do {
    own->next = seen;
  } while (!atomic_compare_exchange_strong_explicit(&head, &seen, own, memory_order_release,
                                                    memory_order_relaxed));
  return NULL;
}

#define THREADS NUMBERED(pushers, pusher)
#include "start.h"
