#include "concurrency_kit.h"

#include <stdlib.h>

// Or under clang-tidy it would choose builtins, and so lack the stack's double-width pop.
#define CK_USE_CC_BUILTINS 0
#include <ck_epoch.h>
#include <ck_stack.h>

// The same padding as ours.
enum { line = 128 };

struct node {
  _Alignas(line) ck_stack_entry_t entry;
};

struct reader {
  _Alignas(line) ck_epoch_record_t record;
};

struct kit {
  _Alignas(line) ck_stack_t stack;
  _Alignas(line) ck_epoch_t epoch;
  struct node nodes[kit_nodes];
  struct reader readers[kit_threads];
};

struct kit* kit_create(void) {
  struct kit* shared = aligned_alloc(line, sizeof(struct kit));
  if (shared == NULL) abort();
  ck_stack_init(&shared->stack);
  for (int i = 0; i < kit_nodes; ++i) ck_stack_push_mpmc(&shared->stack, &shared->nodes[i].entry);
  ck_epoch_init(&shared->epoch);
  for (int i = 0; i < kit_threads; ++i) {
    ck_epoch_register(&shared->epoch, &shared->readers[i].record, NULL);
  }
  return shared;
}

void kit_destroy(struct kit* shared) { free(shared); }

// The _mpmc calls are the ones that allow a node to be reused at once.
void kit_pop_and_push(struct kit* shared, int times) {
  for (; times > 0; --times) ck_stack_push_mpmc(&shared->stack, ck_stack_pop_mpmc(&shared->stack));
}

void kit_begin_and_end(struct kit* shared, int thread, int times) {
  ck_epoch_record_t* record = &shared->readers[thread].record;
  for (; times > 0; --times) {
    ck_epoch_begin(record, NULL);
    ck_pr_barrier();
    ck_epoch_end(record, NULL);
  }
}
