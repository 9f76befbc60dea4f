/* Comes first in each C and C++ file of an instrumented build.
 *
 * Nothing here includes a library's header, so a file can still choose its feature macros. */
#pragma once

#include "atomic_wait.h"
#include "no_sanitizer.h"
#ifdef __clang__
#include "weak_cas.h"
#endif
