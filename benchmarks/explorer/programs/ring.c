// Sixteen threads each store to their own flag and then load their neighbour's, with seq_cst.
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { members = 16 };

static atomic_int flags[members];

static void* member(void* number) {
  const intptr_t own = (intptr_t)number;
  atomic_store(&flags[own], 1);
  return (void*)(intptr_t)atomic_load(&flags[(own + 1) % members]);
}

#define THREADS NUMBERED(members, member)
#include "start.h"
