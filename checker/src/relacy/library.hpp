// Relacy's headers, made fit to share a process with other code.
//
// relacy.hpp is avoided: it defines new, delete, malloc, assert and errno as macros.
#pragma once
#pragma GCC system_header

#include <cstdint>

#define RL_DO_ASSERT 1
#include <relacy/platform.hpp>

#include "relacy/fibers.hpp"

// Relacy's own fibers have 64 KB of unguarded stack, are never freed, and cannot be restarted after
// an execution that was dropped. These overloads put ours in their place.
struct fencepost_fiber {
  int thread = fencepost::detail::relacy::fiber_set::outside;

  static inline fencepost::detail::relacy::fiber_set* all = nullptr;
};

inline void create_main_fiber(fencepost_fiber&) {}
inline void delete_main_fiber(fencepost_fiber&) {}
inline void create_fiber(fencepost_fiber& fiber, void (*)(void*), void* thread_index) {
  fiber.thread = static_cast<int>(reinterpret_cast<std::intptr_t>(thread_index));
}
inline void delete_fiber(fencepost_fiber&) {}
inline void switch_to_fiber(fencepost_fiber& next, fencepost_fiber&) {
  fencepost_fiber::all->switch_to(next.thread);
}

#define fiber_t fencepost_fiber
#include <relacy/thread_local_ctx.hpp>
// The rest need that one first.
#include <relacy/context_bound_scheduler.hpp>
#include <relacy/random_scheduler.hpp>
#include <relacy/thread.hpp>

// context.hpp defines the global operator new and delete as inline functions, which would replace
// them in the whole program. With gnu_inline they are never emitted, though this one file may
// still inline them. Everything that it includes has been included above.
#undef RL_INLINE
#define RL_INLINE
#define inline extern inline __attribute__((gnu_inline))
#include <relacy/context.hpp>
#undef inline
#undef RL_INLINE
#define RL_INLINE inline

#include <relacy/atomic.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/event.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/var.hpp>

#undef fiber_t
#undef $
