// Two places where the compiled part of libstdc++ shares state between threads, with atomics of its
// own that have no hooks. The layouts are part of its ABI.
#include <linux/futex.h>

#include <climits>
#include <exception>
#include <memory>
#include <utility>

#include "instrumented/system/call.hpp"
#include "instrumented/system/futex.hpp"

extern "C" {
std::uint32_t fencepost_update_word(std::uint32_t* word, fencepost::detail::atomic_kind kind,
                                    std::uint32_t operand);
void fencepost_wake_all(std::uint32_t* word);
}

namespace fencepost::detail::instrumented {
namespace {

// Which thread drops the last reference to an exception depends on the order in which they run. So
// the references of exception_ptr are all kept, and dropped as the model ends.
void drop_exception(void* object) {
  using release = void(void**);
  static constinit release* real = nullptr;
  if (real == nullptr) {
    const ordinary_heap scope;
    real =
        platform::next_definition<release>("_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv");
  }
  real(&object);
}

void release_exception(void** pointer) {
  if (*pointer != nullptr)
    this_run().threads().after_all_threads({drop_exception, std::exchange(*pointer, nullptr)});
}

std::uint32_t update_word(std::uint32_t* word, atomic_kind kind, std::uint32_t operand) {
  return static_cast<std::uint32_t>(this_run()
                                        .atomics()
                                        .access({.address = word,
                                                 .size = sizeof *word,
                                                 .kind = kind,
                                                 .operand = operand,
                                                 .order = std::memory_order_acq_rel,
                                                 .internal = true})
                                        .value);
}

void wake_all(std::uint32_t* word) { futex_call(word, FUTEX_WAKE, INT_MAX, nullptr, 0); }

struct shared_count {
  void* table;
  std::uint32_t uses;
  std::uint32_t weak_uses;
};

struct future_state {
  void* table;
  void* result;
  std::uint32_t status;
};

// std::__future_base::_State_baseV2::_Make_ready, which holds a weak_ptr.
struct make_ready {
  void* next;
  void (*run)(void*);
  future_state* state;
  shared_count* count;
};

// On the model's stack, as its thread ends. It has a shared_ptr to the state, in place of the weak.
void make_future_ready(void* pending) {
  constexpr std::uint32_t ready = 1;
  constexpr std::uint32_t has_waiters = 1U << 31;
  auto* const own = static_cast<make_ready*>(pending);
  std::uint32_t* const status = &own->state->status;
  if ((fencepost_update_word(status, atomic_kind::exchange, ready) & has_waiters) != 0)
    fencepost_wake_all(status);
  auto* const counted = reinterpret_cast<std::_Sp_counted_base<>*>(own->count);
  if (fencepost_update_word(&own->count->uses, atomic_kind::subtract, 1) == 1) {
    counted->_M_dispose();
    fencepost_update_word(&own->count->weak_uses, atomic_kind::subtract, 1);
  }
  if (fencepost_update_word(&own->count->weak_uses, atomic_kind::subtract, 1) == 1)
    counted->_M_destroy();
  ::operator delete(own);
}

// The promise that calls this holds the state, so it is alive.
void make_ready_at_thread_exit(make_ready* pending) {
  update_word(&pending->count->uses, atomic_kind::add, 1);
  const ordinary_heap scope;
  this_thread().late_destructors.push_back({make_future_ready, pending});
}

}  // namespace

FENCEPOST_REPLACE(_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv, &release_exception);
FENCEPOST_REPLACE(_ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv,
                  &make_ready_at_thread_exit);
FENCEPOST_HOOK(fencepost_update_word, &update_word, &succeed);
FENCEPOST_HOOK(fencepost_wake_all, &wake_all, &succeed);

}  // namespace fencepost::detail::instrumented
