// The queue of Michael and Scott (PODC 1996), with three threads: one enqueues, one dequeues, and
// one does both. Nodes are never freed.
#include <assert.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

struct node {
  int value;
  _Atomic(struct node*) next;
};

static _Atomic(struct node*) head;
static _Atomic(struct node*) tail;

static struct node* make_node(int value) {
  struct node* made = malloc(sizeof *made);
  made->value = value;
  atomic_init(&made->next, NULL);
  return made;
}

static void set_up(void) {
  struct node* dummy = make_node(0);
  atomic_init(&head, dummy);
  atomic_init(&tail, dummy);
}

static void move_tail(struct node* from, struct node* to) {
  atomic_compare_exchange_strong_explicit(&tail, &from, to, memory_order_release,
                                          memory_order_relaxed);
}

static void enqueue(int value) {
  struct node* added = make_node(value);
  for (;;) {
    struct node* last = atomic_load_explicit(&tail, memory_order_acquire);
    struct node* next = atomic_load_explicit(&last->next, memory_order_acquire);
    if (last != atomic_load_explicit(&tail, memory_order_acquire)) continue;
    if (next != NULL) {
      move_tail(last, next);
    } else if (atomic_compare_exchange_weak_explicit(&last->next, &next, added,
                                                     memory_order_release, memory_order_relaxed)) {
      move_tail(last, added);
      return;
    }
  }
}

static bool dequeue(int* value) {
  for (;;) {
    struct node* first = atomic_load_explicit(&head, memory_order_acquire);
    struct node* last = atomic_load_explicit(&tail, memory_order_acquire);
    struct node* next = atomic_load_explicit(&first->next, memory_order_acquire);
    if (first != atomic_load_explicit(&head, memory_order_acquire)) continue;
    if (next == NULL) return false;
    if (first == last) {
      move_tail(last, next);
    } else if (atomic_compare_exchange_weak_explicit(&head, &first, next, memory_order_release,
                                                     memory_order_relaxed)) {
      *value = next->value;
      return true;
    }
  }
}

static void* producer(void* unused) {
  (void)unused;
  enqueue(1);
  return NULL;
}

static void* consumer(void* unused) {
  (void)unused;
  int value = 0;
  if (dequeue(&value)) assert(value == 1 || value == 2);
  return NULL;
}

static void* producer_and_consumer(void* unused) {
  enqueue(2);
  return consumer(unused);
}

#define SET_UP set_up
#define THREADS EQUAL(1, producer) EQUAL(1, consumer) EQUAL(1, producer_and_consumer)
#include "start.h"
