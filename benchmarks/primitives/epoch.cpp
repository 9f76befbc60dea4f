// Enters and leaves an empty read section, with no writer.
#define _LGPL_SOURCE  // liburcu's read side is inlined only with this

#include <mutex>

#include <urcu/urcu-bp.h>
#include <urcu/urcu-mb.h>
#include <urcu/urcu-memb.h>
#include <urcu/urcu-qsbr.h>

#include <fencepost/epoch.hpp>

#include "concurrency_kit.h"
#include "harness.hpp"

namespace bench {
namespace {

struct our_epochs {
  fencepost::epoch_domain domain;
};

void read_in_epoch(benchmark::State& state, our_epochs& shared) {
  fencepost::epoch_domain::handle own(shared.domain);
  measure(state, [&] {
    const fencepost::read_section section(own);
    benchmark::ClobberMemory();
  });
}

// As with liburcu's qsbr below, there is a quiescent state after each section.
void read_when_quiescent(benchmark::State& state, our_epochs& shared) {
  fencepost::epoch_domain::quiescent_handle own(shared.domain);
  measure(state, [&] {
    {
      const fencepost::read_section section(own);
      benchmark::ClobberMemory();
    }
    own.quiescent_state();
  });
}

void read_with_kit(benchmark::State& state, shared_kit& shared) {
  measure_batches(state, batch,
                  [&] { kit_begin_and_end(shared.instance.get(), state.thread_index(), batch); });
}

struct nothing_shared {};

void do_nothing() {}

template <auto Register, auto Lock, auto Unlock, auto Unregister>
void read_with_urcu(benchmark::State& state, nothing_shared& /*unused*/) {
  Register();
  measure(state, [] {
    Lock();
    benchmark::ClobberMemory();
    Unlock();
  });
  Unregister();
}

void read_with_mutex(benchmark::State& state, std::mutex& lock) {
  measure(state, [&] {
    const std::lock_guard guard(lock);
    benchmark::ClobberMemory();
  });
}

[[maybe_unused]] const bool epochs_are_registered = [] {
  add("epoch/fencepost", read_in_epoch);
  add("epoch/ck_epoch", read_with_kit);
  add("epoch/urcu_mb", read_with_urcu<urcu_mb_register_thread, urcu_mb_read_lock,
                                      urcu_mb_read_unlock, urcu_mb_unregister_thread>);
  add("epoch/urcu_memb", read_with_urcu<urcu_memb_register_thread, urcu_memb_read_lock,
                                        urcu_memb_read_unlock, urcu_memb_unregister_thread>);
  add("epoch/urcu_bp",
      read_with_urcu<urcu_bp_register_thread, urcu_bp_read_lock, urcu_bp_read_unlock, do_nothing>);
  add("epoch/mutex", read_with_mutex);
  add("quiescent/fencepost", read_when_quiescent);
  add("quiescent/urcu_qsbr",
      read_with_urcu<urcu_qsbr_register_thread, urcu_qsbr_read_lock, urcu_qsbr_quiescent_state,
                     urcu_qsbr_unregister_thread>);
  return true;
}();

}  // namespace
}  // namespace bench
