// Starts a program's threads. These are the only lines that differ between the two checkers.
//
// A program includes this last. It defines THREADS as a list of groups: EQUAL(count, body) for
// threads that are given no argument, and NUMBERED(count, body) for those that are given 0, 1 and
// so on. It may name a function as SET_UP, to run before them, and one as FINISH, to run after.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define EQUAL(count, body) GROUP(count, body, NULL)
#define NUMBERED(count, body) GROUP(count, body, (void*)(intptr_t)number)

#define GROUP(count, body, argument) +(count)  // NOLINT(bugprone-macro-parentheses)
enum { thread_count = 0 THREADS };
#undef GROUP

#ifndef SET_UP
#define SET_UP() ((void)0)
#endif

#ifdef FENCEPOST_INSTRUMENTED

#include "../program.h"

static void run_set_up(void) { SET_UP(); }

static void run_thread(int number) {
#define GROUP(count, body, argument)                      \
  if ((int)(count) == thread_count || number < (count)) { \
    body(argument);                                       \
    return;                                               \
  }                                                       \
  number -= (count);
  THREADS
}

static void run_finish(void) {
#ifdef FINISH
  FINISH();
#endif
}

__attribute__((constructor)) static void add_this_program(void) {
  add_program(__BASE_FILE__, thread_count, run_set_up, run_thread, run_finish);
}

#else

#include <pthread.h>

// Threads are joined only if something follows them, which is GenMC's cheapest form.
int main(void) {
  SET_UP();
#ifdef FINISH
  pthread_t started[thread_count];
  int next = 0;
#define GROUP(count, body, argument)                        \
  for (int number = 0; number < (count); ++number) {        \
    pthread_create(&started[next++], NULL, body, argument); \
  }
  THREADS
  for (int number = 0; number < thread_count; ++number) pthread_join(started[number], NULL);
  FINISH();
#else
#define GROUP(count, body, argument)                 \
  for (int number = 0; number < (count); ++number) { \
    pthread_t started;                               \
    pthread_create(&started, NULL, body, argument);  \
  }
  THREADS
#endif
  return 0;
}

#endif
