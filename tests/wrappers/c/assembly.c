/* A store in assembly races, straight after accesses to a local that the stack pointer reaches. */
#include <pthread.h>
#include <stddef.h>

static void* shared;

static void* publish(void* target) {
  struct {
    int locked;
    void* next;
  } node __attribute__((aligned(64)));
  node.locked = 1;
  node.next = NULL;
  __asm__ volatile("movq %1, %0" : "=m"(*(void**)target) : "r"(&node) : "memory");
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, publish, &shared);
  shared = NULL;
  return pthread_join(thread, NULL);
}
