// A sequence lock with two writers and two readers.
#include "seqlock.h"

#define THREADS EQUAL(2, writer) EQUAL(2, reader)
#include "start.h"
