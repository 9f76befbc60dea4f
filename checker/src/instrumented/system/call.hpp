// What a file in this folder needs to model a call. See docs/architecture.md.
#pragma once

#include <cerrno>
#include <cstdint>
#include <string_view>

#include "instrumented/front_end.hpp"
#include "instrumented/hooks/entry.hpp"
#include "instrumented/system/kernel_word.hpp"

namespace fencepost::detail::instrumented {

using exact::access_payload;
using exact::transition;

// State of the modelled system that starts afresh in each run. Declare one `constinit`, and change
// it inside an ordinary_heap if that allocates. Threads run in another order each time that a graph
// is replayed, so a thread may act on another's part of it only if an operation orders the two.
template <class T>
class per_run {
 public:
  T& operator*() {
    if (run_ != run_number()) [[unlikely]] {
      const ordinary_heap scope;
      delete value_;
      value_ = new T();
      run_ = run_number();
    }
    return *value_;
  }
  T* operator->() { return &**this; }

 private:
  T* value_ = nullptr;
  std::uint64_t run_ = 0;
};

enum class ordering : std::uint8_t {
  none = exact::mode::relaxed,
  acquire = exact::mode::acquire,
  release = exact::mode::release,
  both = exact::mode::acquire | exact::mode::release,
};

enum class if_impossible : std::uint8_t { fail, wait, wait_until_timeout };

// Applies the transition to a kernel word. The outcome has the value that it found.
atomic_outcome apply(const void* word, const transition& rule, std::uint64_t operand,
                     ordering order, if_impossible then = if_impossible::wait);

// Whether the call takes one of the freedoms that .spurious bounds.
bool happens_spuriously();
// Whether a wait with a deadline reaches it. The search tries both.
bool times_out();

// The life of a mutex or the like. Each use reads the object, and so races with its end.
template <class Object>
void uses_object(const Object* object) {
  reads(const_cast<const std::remove_volatile_t<Object>*>(object), 1);
}
// `mark` is four bytes of the object that no live one has so. These fail unless it is alive.
void require_alive(const void* mark, std::string_view noun);
void mark_destroyed(void* mark);

[[noreturn]] void misuse(std::string_view summary);
// Ends the search as incomplete, because the model called `what`, which is not modelled.
[[noreturn]] void refuse(std::string_view what);
// Whether the code that made this call is the standard library's, inlined or not.
bool is_called_by_library();

inline int fail_with(int error) {
  errno = error;
  return -1;
}

inline int succeed() { return 0; }

}  // namespace fencepost::detail::instrumented
