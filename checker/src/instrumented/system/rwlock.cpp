// Reader-writer locks. The first word of one counts its readers, or says that a writer holds it.
#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::uint32_t writer_holds = 1U << 31;

std::optional<std::uint32_t> with_reader(std::uint32_t count) {
  return count != writer_holds ? std::optional(count + 1) : std::nullopt;
}

std::optional<std::uint32_t> with_writer(std::uint32_t count) {
  return count == 0 ? std::optional(writer_holds) : std::nullopt;
}

template <auto Next, bool Trying>
int lock_shared(void* lock) {
  return update_word_when(lock, Next, Trying) ? 0 : EBUSY;
}

int unlock_shared(void* lock) {
  // Memory holds the latest count that has run, and nobody changes it under a writer.
  const bool writer = *static_cast<const std::uint32_t*>(lock) == writer_holds;
  operate_on_word(lock, atomic_kind::subtract, writer ? writer_holds : 1,
                  std::memory_order_release);
  return 0;
}

}  // namespace

#define FENCEPOST_SHARED_LOCK(side, next)                                            \
  constexpr auto* try_##side##lock = &lock_shared<next, true>;                       \
  FENCEPOST_REPLACE(pthread_rwlock_##side##lock, (&lock_shared<next, false>));       \
  FENCEPOST_REPLACE(pthread_rwlock_try##side##lock, try_##side##lock);               \
  FENCEPOST_REPLACE(pthread_rwlock_timed##side##lock, &try_until<try_##side##lock>); \
  FENCEPOST_REPLACE(pthread_rwlock_clock##side##lock, &on_any_clock<&try_until<try_##side##lock>>)

FENCEPOST_SHARED_LOCK(rd, &with_reader);
FENCEPOST_SHARED_LOCK(wr, &with_writer);
FENCEPOST_REPLACE(pthread_rwlock_unlock, &unlock_shared);

}  // namespace fencepost::detail::instrumented
