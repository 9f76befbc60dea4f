/* Comes first in each file that clang compiles for an instrumented build.
 *
 * clang calls the same hook for a weak CAS as for a strong one, which would hide every spurious
 * failure. These macros stand in front of its builtins, and tell the checker which kind follows. */
#pragma once
#pragma clang system_header

#ifndef __ASSEMBLER__
#ifdef __cplusplus

extern "C" void fencepost_expect_weak_cas() noexcept;

/* Functions, because an argument may hold a template's commas. */
extern "C++" {
template <class Object, class Expected, class Desired>
bool fencepost_cas(Object* object, Expected* expected, Desired* desired, bool weak, int success,
                   int failure) noexcept {
  if (weak) fencepost_expect_weak_cas();
  return __atomic_compare_exchange(object, expected, desired, false, success, failure);
}

template <class Object, class Expected>
bool fencepost_cas_n(Object* object, Expected* expected,
                     decltype(__atomic_load_n(object, 0)) desired, bool weak, int success,
                     int failure) noexcept {
  if (weak) fencepost_expect_weak_cas();
  return __atomic_compare_exchange_n(object, expected, desired, false, success, failure);
}
}

#define __atomic_compare_exchange(...) ::fencepost_cas(__VA_ARGS__)
#define __atomic_compare_exchange_n(...) ::fencepost_cas_n(__VA_ARGS__)

#else

void fencepost_expect_weak_cas(void);

/* The last argument is evaluated last. */
#define __atomic_compare_exchange(object, expected, desired, weak, success, failure) \
  __atomic_compare_exchange(object, expected, desired, 0, success,                   \
                            ((weak) ? fencepost_expect_weak_cas() : (void)0, failure))
#define __atomic_compare_exchange_n(object, expected, desired, weak, success, failure) \
  __atomic_compare_exchange_n(object, expected, desired, 0, success,                   \
                              ((weak) ? fencepost_expect_weak_cas() : (void)0, failure))

#endif

#define __c11_atomic_compare_exchange_weak(...) \
  (fencepost_expect_weak_cas(), __c11_atomic_compare_exchange_strong(__VA_ARGS__))

#endif
