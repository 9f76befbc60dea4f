/* In C89. It holds, unless it is given an argument. */
#include <assert.h>
#include <pthread.h>
#include <stddef.h>

#include "mailbox.h"

static void* send_letter(void* weakly) {
  mailbox_send(7, weakly == NULL);
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t sender;
  int got;
  pthread_create(&sender, NULL, send_letter, argc > 1 ? argv : NULL);
  got = mailbox_receive();
  assert(got == -1 || got == 7);
  pthread_join(sender, NULL);
  return got == 0;
}
