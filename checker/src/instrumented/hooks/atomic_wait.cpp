// atomic::wait and notify_*, and the library's latches and barriers, which are built on them.
#include <cstdint>

#include "instrumented/front_end.hpp"
#include "instrumented/hooks/entry.hpp"
#include "instrumented/system/clock.hpp"

namespace fencepost::detail::instrumented {
namespace {

// With libstdc++ 12 to 15, <fencepost/instrumented/atomic_wait.h> calls these three. Outside a
// model they return false, and the library does the work.

// The thread's next load blocks until it reads something other than these bytes.
bool expect_wait(const void* old, std::size_t size) {
  this_thread().atomics.awaited = this_run().atomics().values().value_of(old, size);
  return true;
}

bool wait_for_change(const void* address, std::size_t size) {
  this_execution().prune_if_last_read_was_stale();
  this_run().atomics().access({.address = address,
                               .size = size,
                               .kind = atomic_kind::wait,
                               .operand = this_thread().atomics.last_read,
                               .order = std::memory_order_relaxed,
                               .internal = true});
  return true;
}

bool notify_waiters(const void* address, std::size_t size, bool all) {
  this_run().atomics().notify(address, size, all);
  return true;
}

bool not_in_model() { return false; }

// From 16 on, libstdc++'s headers load the atomic and leave the waiting to four exported functions.
// These two types are part of that ABI, whose version is GLIBCXX_3.4.35.
struct library_wait {
  static constexpr std::uint32_t only_spins = 8;

  std::uint32_t flags;
  int order;
  std::uint64_t old;
  void* state;
  const void* object;
  unsigned char size;  // zero unless the atomic holds a scalar of up to 8 bytes
};

struct library_wait_result {
  static constexpr unsigned char timed_out = 2;

  std::uint64_t value = 0;
  unsigned char flags = 0;
};

// The headers can wait directly only on a scalar. For the rest they must be told of a proxy, which
// is any other address.
bool choose_proxy(library_wait* wait, const void* /*address*/) {
  if (wait->size != 0) return false;
  wait->object = nullptr;
  return true;
}

// The caller has just loaded the atomic. It loads it again after a wake-up that brings no value,
// and that load is the one which blocks, so it has the user's order and place.
library_wait_result wait_at_next_load(const void* /*address*/, const library_wait* wait) {
  if ((wait->flags & library_wait::only_spins) != 0)
    return {.flags = library_wait_result::timed_out};
  atomic_hints& hints = this_thread().atomics;
  hints.awaited = wait->size == 0 ? hints.last_read
                                  : this_run().atomics().values().value_of(&wait->old, wait->size);
  return {};
}

// To be woken in time is to have loaded a later value, which the search tries anyway.
library_wait_result wait_until_timeout(const void* /*address*/, const library_wait* /*wait*/,
                                       const std::int64_t* nanoseconds) {
  constexpr std::int64_t each_second = 1'000'000'000;
  pass_until({*nanoseconds / each_second, *nanoseconds % each_second});
  return {.flags = library_wait_result::timed_out};
}

void notify_for_library(const void* address, bool all, const library_wait* wait) {
  notify_waiters(address, wait->size, all);
}

}  // namespace

FENCEPOST_HOOK(fencepost_expect_wait, &expect_wait, &not_in_model);
FENCEPOST_HOOK(fencepost_wait_for_change, &wait_for_change, &not_in_model);
FENCEPOST_HOOK(fencepost_notify, &notify_waiters, &not_in_model);

// FENCEPOST_FORWARD would return only the first of a result's two words.
#define FENCEPOST_REPLACE_WAIT(name, inside)                                                   \
  FENCEPOST_HOOK(name, inside, (+[](void* address, void* wait, void* deadline) {               \
                   using function = library_wait_result(void*, void*, void*);                  \
                   return platform::next_definition<function>(#name)(address, wait, deadline); \
                 }))

FENCEPOST_REPLACE(_ZNSt8__detail11__wait_args19_M_setup_proxy_waitEPKv, &choose_proxy);
FENCEPOST_REPLACE(_ZNSt8__detail13__notify_implEPKvbRKNS_16__wait_args_baseE, &notify_for_library);
FENCEPOST_REPLACE_WAIT(_ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE, &wait_at_next_load);
FENCEPOST_REPLACE_WAIT(
    _ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratioILl1ELl1000000000EEEE,
    &wait_until_timeout);

}  // namespace fencepost::detail::instrumented
