// A sequence lock with three writers and two readers.
#include "seqlock.h"

#define THREADS EQUAL(3, writer) EQUAL(2, reader)
#include "start.h"
