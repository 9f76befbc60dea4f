/* A configure probe that starts a thread, and answers by its output and its status. */
#include <pthread.h>
#include <stdio.h>

static void* answer(void* unused) {
  printf("yes");
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, answer, NULL);
  pthread_join(thread, NULL);
  return 42;
}
