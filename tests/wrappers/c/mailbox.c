#include "mailbox.h"

static int letter;
static int full;

void mailbox_send(int value, int publishes) {
  int empty = 0;
  letter = value;
  if (publishes) {
    __atomic_compare_exchange_n(&full, &empty, 1, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
  } else {
    __atomic_store_n(&full, 1, __ATOMIC_RELAXED);
  }
}

int mailbox_receive(void) { return __atomic_load_n(&full, __ATOMIC_ACQUIRE) ? letter : -1; }
