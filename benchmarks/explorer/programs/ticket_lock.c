// A ticket lock, which seven threads take once each.
#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { contenders = 7 };

static atomic_uint next_ticket;
static atomic_uint now_serving;
static intptr_t owner;
static int entries;

static void* contender(void* number) {
  const unsigned ticket = atomic_fetch_add_explicit(&next_ticket, 1, memory_order_relaxed);
  while (atomic_load_explicit(&now_serving, memory_order_acquire) != ticket) {
  }
  owner = (intptr_t)number;
  ++entries;
  assert(owner == (intptr_t)number);
  atomic_store_explicit(&now_serving, ticket + 1, memory_order_release);
  return NULL;
}

static void finish(void) { assert(entries == contenders); }

#define THREADS NUMBERED(contenders, contender)
#define FINISH finish
#include "start.h"
