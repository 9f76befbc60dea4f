// A C program, for unmodified.cpp.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
  int length;
  int words[];
} message;

static struct {
  int unused;
  _Atomic(message*) inbox[2];
} office;

static void* send_message(void* unused) {
  message* sent = malloc(sizeof(message) + 3 * sizeof(int));
  sent->words[2] = 7;
  atomic_store_explicit(&office.inbox[1], sent, memory_order_relaxed);
  return unused;
}

static void* take_message(void* unused) {
  message* taken = atomic_load_explicit(&office.inbox[1], memory_order_relaxed);
  if (taken != NULL) taken->words[2] = 0;
  return unused;
}

void pass_message_in_c(void) {
  pthread_t sender;
  pthread_t taker;
  pthread_create(&sender, NULL, send_message, NULL);
  pthread_create(&taker, NULL, take_message, NULL);
  pthread_join(sender, NULL);
  pthread_join(taker, NULL);
}
