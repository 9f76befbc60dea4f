/* Comes first in each C and C++ file of an instrumented build.
 *
 * Nothing here includes a library's header, so a file can still choose its feature macros. */
#pragma once
#pragma GCC system_header

#include "atomic_wait.h"
#include "no_sanitizer.h"
#ifdef __clang__
#include "weak_cas.h"
/* Unoptimised, an inlined member of std::atomic would leave dead values in its caller's frame, and
 * no two turns of a loop would look alike. */
#ifndef _GLIBCXX_ALWAYS_INLINE
#define _GLIBCXX_ALWAYS_INLINE inline
#endif
#endif
#if defined(FENCEPOST_MARK_OBJECT) && !defined(__ASSEMBLER__)
#include "object_mark.h"
#endif
