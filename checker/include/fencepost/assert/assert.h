/* The C library's <assert.h>, with one change to assert().
 *
 * A store may overtake an earlier load. An assertion about the loaded value that stands between the
 * two must not hide the execution that breaks it, so there the checker notes the failure and lets
 * the thread go on. Like the original, this file has no include guard. */
#include_next <assert.h>

#if !defined(NDEBUG) && defined(__GLIBC__)

#ifdef __cplusplus
extern "C"
#endif
    int
    fencepost_passes_over_assertion(const char* condition, const char* file, int line);

/* assert(false) still never returns, which compilers' warnings rely on. */
#undef assert
#define assert(...)                                                                     \
  (__builtin_constant_p(!(__VA_ARGS__))                                                 \
       ? ((__VA_ARGS__) ? (void)0 : FENCEPOST_ASSERT_FAIL(#__VA_ARGS__))                \
   : (__VA_ARGS__) || fencepost_passes_over_assertion(#__VA_ARGS__, __FILE__, __LINE__) \
       ? (void)0                                                                        \
       : FENCEPOST_ASSERT_FAIL(#__VA_ARGS__))
#define FENCEPOST_ASSERT_FAIL(text) __assert_fail(text, __FILE__, __LINE__, __ASSERT_FUNCTION)

#endif
