// Concurrency Kit's headers are not C++. Each loop is in C, so that its calls are still inlined.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum { kit_nodes = 256, kit_threads = 8 };

// A stack of nodes, and an epoch with a record for each thread.
struct kit;

struct kit* kit_create(void);
void kit_destroy(struct kit* shared);

void kit_pop_and_push(struct kit* shared, int times);
void kit_begin_and_end(struct kit* shared, int thread, int times);

#ifdef __cplusplus
}

#include <memory>

struct shared_kit {
  std::unique_ptr<kit, void (*)(kit*)> instance{kit_create(), kit_destroy};
};
#endif
