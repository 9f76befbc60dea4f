/* Lets the checker see the weak CAS in code that clang compiles.
 *
 * clang calls the same hook for a weak CAS as for a strong one, and takes it to have succeeded if
 * the value matched. Either would hide every spurious failure. These macros stand in front of its
 * builtins: they tell the checker which kind follows, and ask it afterwards whether the CAS wrote.
 */
#pragma once
#pragma clang system_header

#ifndef __ASSEMBLER__
#ifdef __cplusplus

extern "C" void fencepost_expect_weak_cas() noexcept;
extern "C" bool fencepost_cas_wrote(bool matched, const volatile void* expected,
                                    __SIZE_TYPE__ size) noexcept;

/* Functions, because an argument may hold a template's commas. */
extern "C++" {
template <class Object, class Expected, class Desired>
bool fencepost_cas(Object* object, Expected* expected, Desired* desired, bool weak, int success,
                   int failure) noexcept {
  if (weak) fencepost_expect_weak_cas();
  return fencepost_cas_wrote(
      __atomic_compare_exchange(object, expected, desired, false, success, failure), expected,
      sizeof *object);
}

template <class Object, class Expected>
bool fencepost_cas_n(Object* object, Expected* expected,
                     decltype(__atomic_load_n(object, 0)) desired, bool weak, int success,
                     int failure) noexcept {
  if (weak) fencepost_expect_weak_cas();
  return fencepost_cas_wrote(
      __atomic_compare_exchange_n(object, expected, desired, false, success, failure), expected,
      sizeof desired);
}

template <class Object, class Expected>
bool fencepost_c11_weak_cas(Object* object, Expected* expected,
                            decltype(__c11_atomic_load(object, 0)) desired, int success,
                            int failure) noexcept {
  fencepost_expect_weak_cas();
  return fencepost_cas_wrote(
      __c11_atomic_compare_exchange_strong(object, expected, desired, success, failure), expected,
      sizeof desired);
}
}

#define __atomic_compare_exchange(...) ::fencepost_cas(__VA_ARGS__)
#define __atomic_compare_exchange_n(...) ::fencepost_cas_n(__VA_ARGS__)
#define __c11_atomic_compare_exchange_weak(...) ::fencepost_c11_weak_cas(__VA_ARGS__)

#else

void fencepost_expect_weak_cas(void);
_Bool fencepost_cas_wrote(_Bool matched, const volatile void* expected, __SIZE_TYPE__ size);

/* The last argument is evaluated last, so a CAS inside another argument is not taken for this one.
 */
#define FENCEPOST_CAS(builtin, weak, failure, object, expected, ...)                        \
  __extension__({                                                                           \
    __auto_type fencepost_expected = (expected);                                            \
    fencepost_cas_wrote(builtin(object, fencepost_expected, __VA_ARGS__,                    \
                                ((weak) ? fencepost_expect_weak_cas() : (void)0, failure)), \
                        fencepost_expected, sizeof *fencepost_expected);                    \
  })

#define __atomic_compare_exchange(object, expected, desired, weak, success, failure) \
  FENCEPOST_CAS(__atomic_compare_exchange, weak, failure, object, expected, desired, 0, success)
#define __atomic_compare_exchange_n(object, expected, desired, weak, success, failure) \
  FENCEPOST_CAS(__atomic_compare_exchange_n, weak, failure, object, expected, desired, 0, success)
#define __c11_atomic_compare_exchange_weak(object, expected, desired, success, failure)      \
  FENCEPOST_CAS(__c11_atomic_compare_exchange_strong, 1, failure, object, expected, desired, \
                success)

#endif
#endif
