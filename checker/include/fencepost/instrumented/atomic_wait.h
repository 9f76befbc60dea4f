/* Makes atomic::wait and notify_* the single operations that the standard describes.
 *
 * libstdc++ 12 to 15 wait by spinning, and then on a futex through a table that all atomics share.
 * That is slow to search, and the table orders threads that the standard does not. Their headers
 * reach it through three function templates. Each overload here has the same parameters and a
 * constraint, so it is preferred.
 *
 * Other releases get no overloads. From 16 on, the checker replaces functions that the compiled
 * library exports. Earlier releases run as they are, on the modelled futex. */
#pragma once
#pragma GCC system_header

/* The release has no macro until a header is included. <spanstream> came in 12, and
 * <inplace_vector> in 16. */
#if defined(__cplusplus) && __cplusplus >= 202002L && defined(__cpp_concepts)
#if __has_include(<spanstream>) && !__has_include(<inplace_vector>)

// Each returns false outside a model.
extern "C" bool fencepost_expect_wait(const void* old, __SIZE_TYPE__ size) noexcept;
extern "C" bool fencepost_wait_for_change(const void* address, __SIZE_TYPE__ size) noexcept;
extern "C" bool fencepost_notify(const void* address, __SIZE_TYPE__ size, bool all) noexcept;

// Outside a model each overload calls the library's template, which is declared later. An argument
// whose type is in std lets the call find it, and a const T rules out the overload itself.
namespace std {

template <class Function>
struct __fencepost_call {
  Function& function;
  auto operator()() const { return function(); }
};

template <class>
struct __fencepost_flag {
  bool value;
  operator bool() const noexcept { return value; }
};

template <class T>
inline constexpr bool __fencepost_intercepts = true;
template <class T>
inline constexpr bool __fencepost_intercepts<const T> = false;

// Some compilers leave constraints out of a symbol's name, so this keeps ours distinct.
inline namespace __fencepost {

// clang-format off
template <class T, class Load> requires __fencepost_intercepts<T>
void __atomic_wait_address_v(const T* address, T old, Load load) noexcept {
  if (fencepost_expect_wait(__builtin_addressof(old), sizeof(T))) {
    load();
  } else {
    __atomic_wait_address_v<const T>(address, old, __fencepost_call<Load>{load});
  }
}

template <class T, class Predicate> requires __fencepost_intercepts<T>
void __atomic_wait_address(const T* address, Predicate done) noexcept {
  while (!done()) {
    if (!fencepost_wait_for_change(address, sizeof(T)))
      return __atomic_wait_address<const T>(address, __fencepost_call<Predicate>{done});
  }
}

template <class T> requires __fencepost_intercepts<T>
void __atomic_notify_address(const T* address, bool all) noexcept {
  if (!fencepost_notify(address, sizeof(T), all))
    __atomic_notify_address<const T>(address, __fencepost_flag<T>{all});
}
// clang-format on

}  // namespace __fencepost
}  // namespace std

#endif
#endif
