// What a file in this folder needs to model a call. See docs/architecture.md.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <string_view>

#include "instrumented/front_end.hpp"
#include "instrumented/hooks/entry.hpp"

namespace fencepost::detail::instrumented {

// State of the modelled system that starts afresh in each run. Declare one `constinit`, and change
// it inside an ordinary_heap if that allocates.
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

// An atomic operation on the first 32 bits of a library's object. It is no site of the user's.
inline atomic_outcome operate_on_word(void* object, atomic_kind kind, std::uint32_t operand,
                                      std::memory_order order, std::uint32_t expected = 0) {
  return this_run().atomics().access(
      {object, 4, kind, operand, order, expected,
       kind == atomic_kind::strong_cas ? std::optional(std::memory_order_relaxed) : std::nullopt,
       true});
}

// Replaces that word by next(word), acquiring. While `next` gives nothing it waits, or if it is
// `trying` returns false.
bool update_word_when(void* object, std::optional<std::uint32_t> (*next)(std::uint32_t word),
                      bool trying);

// Ends the search as incomplete, because the model called `what`, which is not modelled.
[[noreturn]] void refuse(std::string_view what);

inline int fail_with(int error) {
  errno = error;
  return -1;
}

inline int succeed() { return 0; }

}  // namespace fencepost::detail::instrumented
