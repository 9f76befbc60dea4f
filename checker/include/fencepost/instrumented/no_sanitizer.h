/* Hides -fsanitize=thread from the code, so that the branch which ships is the one checked. */
#pragma once
#pragma GCC system_header

#undef __SANITIZE_THREAD__

#ifdef __has_feature

/* A builtin macro cannot be called once it is redefined, so __has_extension answers instead. It is
 * true of every feature, and also of these parts of C11 in a language that only borrows them. */
#if !__has_feature(c_alignas)
#define FENCEPOST_LACKS_c_alignas ~, 0
#endif
#if !__has_feature(c_alignof)
#define FENCEPOST_LACKS_c_alignof ~, 0
#endif
#if !__has_feature(c_atomic)
#define FENCEPOST_LACKS_c_atomic ~, 0
#endif
#if !__has_feature(c_generic_selections)
#define FENCEPOST_LACKS_c_generic_selections ~, 0
#endif
#if !__has_feature(c_static_assert)
#define FENCEPOST_LACKS_c_static_assert ~, 0
#endif
#if !__has_feature(c_thread_local)
#define FENCEPOST_LACKS_c_thread_local ~, 0
#endif
#define FENCEPOST_LACKS_thread_sanitizer ~, 0
#define FENCEPOST_LACKS___thread_sanitizer__ ~, 0

/* A name from that list expands to two arguments, which makes its 0 the second. */
#define FENCEPOST_SECOND_OF(first, second, ...) second
#define FENCEPOST_SECOND(...) FENCEPOST_SECOND_OF(__VA_ARGS__)
#undef __has_feature
#define __has_feature(name) FENCEPOST_SECOND(FENCEPOST_LACKS_##name, __has_extension(name), ~)

#endif
