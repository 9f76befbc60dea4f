/* Marks an object file as one that was compiled for a program with its own main.
 *
 * The section names the compiler, and lets the wrappers tell such a file from any other. The
 * pointer makes a link without the checker fail, even one that has ThreadSanitizer's runtime. */
#pragma once
#pragma GCC system_header

#ifdef __clang__
#define FENCEPOST_COMPILER "clang " __clang_version__
#else
#define FENCEPOST_COMPILER "g++ " __VERSION__
#endif

__asm__(
    ".pushsection fencepost_compilers, \"aMS\", @progbits, 1\n"
    ".asciz \"" FENCEPOST_COMPILER
    "\"\n"
    ".popsection\n"
    ".pushsection .data.rel.ro, \"aw\"\n"
    ".balign 8\n"
    ".quad link_with_fencepost_cc_or_fencepost_instrumented\n"
    ".popsection");

#undef FENCEPOST_COMPILER
