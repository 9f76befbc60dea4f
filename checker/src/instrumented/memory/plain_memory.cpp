#include "instrumented/memory/plain_memory.hpp"

#include <fmt/format.h>

#include "instrumented/front_end.hpp"
#include "instrumented/machine_code/traps.hpp"
#include "instrumented/memory/cut_words.hpp"
#include "instrumented/threads/spinning.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {
namespace {

// A loop among them is not recognised.
constexpr std::uint32_t most_unseen_accesses = 20'000;

bool is_on_own_stack(const void* address) {
  return static_cast<std::size_t>(this_thread().stack_top -
                                  static_cast<const std::byte*>(address)) <=
         model_memory::max_stack_size;
}

bool is_in_storage_of_another_thread(const void* address) {
  const auto offset = reinterpret_cast<std::uintptr_t>(address) - model_memory::base;
  return model_memory::contains(address) && !model_memory::is_heap(address) &&
         static_cast<int>(offset / model_memory::region_size) != this_execution().current_thread();
}

}  // namespace

void plain_memory::begin_run() {
  conduct_.begin_run();
  undo_.undo();
  shadow_.clear();
  lives_.begin_run();
  may_record_quickly_ = !state_.is_describing() && !promotions_.is_possible() &&
                        (!execution_.is_in_cycle() || execution_.is_speculating());
}

inline memory_access plain_memory::access_now(std::uint8_t kind, std::uintptr_t code) const {
  const bool is_operation = (kind & memory_access::atomic) != 0;
  return {code, execution_.steps_taken() + (is_operation ? 0 : 1),
          static_cast<std::uint8_t>(execution_.current_thread()),
          static_cast<std::uint8_t>(kind & ~memory_access::announced)};
}

inline bool plain_memory::record_quickly(const void* address, std::size_t size, std::uint8_t kind) {
  return may_record_quickly_ &&
         (execution_.unjoined() == 0 || shadow_.try_add(address, size, access_now(kind, 0)));
}

[[gnu::flatten, gnu::noinline]] void plain_memory::record(const void* address, std::size_t size,
                                                          std::uint8_t kind, std::uintptr_t code) {
  if (execution_.is_speculating()) return;
  if (execution_.is_in_cycle()) execution_.check_allocated(address, {nullptr, code});
  const bool freed = model_memory::is_heap(address) && model_memory::is_freed(address);
  if (execution_.unjoined() == 0 && !freed) return;
  if (state_.is_describing()) {
    code = caller().line;
    if ((kind & memory_access::atomic) == 0) {
      state_.note_plain_access(execution_.current_thread(), code, address);
    }
  }
  if ((kind & memory_access::writes) == 0 && promotions_.is_under_tolerated_function()) {
    kind |= memory_access::tolerated;
  }
  const memory_access access = access_now(kind, code);
  if (freed) return execution_.fail_by_use_after_free(report_of(address, access));
  if (const memory_access* earlier = shadow_.add(address, size, access, execution_.known())) {
    report_race(address, size, *earlier, access);
  }
}

[[gnu::flatten, gnu::noinline]] void plain_memory::before_shared_write(const void* address,
                                                                       std::size_t size) {
  undo_.before_write(address, size);
  this_thread().loops.before_write(address, size);
}

inline void plain_memory::note_shared(const void* address, std::size_t size, bool writes) {
  thread_state& me = this_thread();
  const platform::address_range bytes{reinterpret_cast<std::uintptr_t>(address), size};
  if (is_on_own_stack(address) && bytes.start + size <= me.frames.lowest_watched) return;
  me.recent.add({bytes, execution_.steps_taken(), writes});
  if (conduct_.is_kept()) [[unlikely]] {
    conduct_.add_access(execution_.current_thread(), bytes, writes);
  }
}

inline void plain_memory::note_effects(const void* address, std::size_t size, std::uint8_t kind) {
  const bool writes = (kind & memory_access::writes) != 0;
  note_shared(address, size, writes);
  if (is_on_own_stack(address)) return;
  if (writes || model_memory::contains(address)) execution_.set_after_plain_access(true);
  if (writes) before_shared_write(address, size);
}

inline void plain_memory::check_alive(const void* address, std::uintptr_t code) {
  if (!lifetimes::is_known_alive(address)) lives_.check(address, code);
}

bool plain_memory::expect_if_promoted(const void* address, std::size_t size, std::uint8_t kind) {
  thread_state& me = this_thread();
  const std::uintptr_t code = me.entry().return_address();
  if (const auto missed = me.expected.age(); missed && promotions_.is_machine(*missed)) {
    const ordinary_heap scope;
    execution_.give_up("the checker cannot find the instruction of a volatile access just before " +
                       name_code(code));
  }
  if (promotions_.applies(code, kind)) {
    // Its instruction may be put down to the caller of a function that was inlined.
    if ((kind & memory_access::writes) == 0 && promotions_.is_under_tolerated_function())
      kind |= memory_access::tolerated;
    me.expected.add({reinterpret_cast<std::uintptr_t>(address), size}, kind);
    return true;
  }
  if (promotions_.is_machine(kind)) promotions_.look_for_polling(address, size, kind, code);
  return false;
}

[[gnu::noinline]] void plain_memory::access_slowly(const void* address, std::size_t size,
                                                   std::uint8_t kind) {
  thread_state& me = this_thread();
  const bool may_be_promoted = (kind & memory_access::announced) != 0 && promotions_.is_possible();
  if (may_be_promoted && expect_if_promoted(address, size, kind)) {
    return stop_at_accesses_after_hook();
  }
  if (me.plain_budget < 0) {
    // A few looks in a row, so that a turn of the loop fits between two of them.
    if (me.plain_budget < -64) me.plain_budget = thread_state::plain_accesses_between_looks;
    // With the size, it is not taken for the visit of a call that has just read its object.
    if ((kind & memory_access::writes) == 0)
      watch_for_loop({reinterpret_cast<std::uintptr_t>(address), size, 0});
  }
  record(address, size, kind, me.entry().return_address());
  note_effects(address, size, kind);
  check_alive(address, me.entry().return_address());
  if (may_be_promoted && !me.expected.is_empty()) stop_at_accesses_after_hook();
}

void plain_memory::access(const void* address, std::size_t size, std::uint8_t kind) {
  if (--this_thread().plain_budget < 0 || !record_quickly(address, size, kind)) {
    return access_slowly(address, size, kind);
  }
  note_effects(address, size, kind);
  if (!lifetimes::is_known_alive(address))
    lives_.check(address, this_thread().entry().return_address());
}

void plain_memory::operation(const void* address, std::size_t size, bool writes,
                             std::uintptr_t code) {
  const std::uint8_t kind = memory_access::atomic | (writes ? memory_access::writes : 0);
  if (!record_quickly(address, size, kind)) {
    // A store to a piece of a word, or a CAS, is never a tolerated read.
    const std::uint8_t allowed = writes ? memory_access::still_plain : 0xff;
    record(address, size, kind | (this_thread().atomics.races_as & allowed), code);
  }
  check_alive(address, code);
}

void plain_memory::unseen_access(const void* address, std::size_t size, std::uint8_t kind,
                                 std::uintptr_t code, bool is_own_storage) {
  if (promotions_.assumes_x86()) {
    promotions_.look_for_polling(address, size, kind, code);
  } else if (!is_own_storage &&
             this_thread().polling.count_access(execution_.steps_taken()) > most_unseen_accesses) {
    const ordinary_heap scope;
    execution_.give_up(fmt::format(
        "code that was not compiled for the checker made more than {} memory accesses in a "
        "row, the last at {}. --assume-x86 gives such code the meaning that it has on x86-64",
        most_unseen_accesses, name_code(code)));
  }
  if (is_unmodified_program && is_in_storage_of_another_thread(address)) {
    this_run().facts().require_watching_own_storage();
  }
  record(address, size, kind, code);
  if (promotions_.assumes_x86()) check_alive(address, code);
  note_shared(address, size, (kind & memory_access::writes) != 0);
  if ((kind & memory_access::writes) == 0) return;
  undo_.before_write(address, size);
  if (!is_on_own_stack(address)) this_thread().loops.before_write(address, size);
}

void plain_memory::freeing(const void* block, std::size_t size, place where) {
  may_record_quickly_ = false;
  check_end_of(block, size, where);
}

void plain_memory::reused(const void* block, std::size_t size, place where) {
  if (execution_.is_speculating()) return;
  shadow_.add(block, size, access_now(memory_access::writes, where.line), execution_.known());
}

void plain_memory::check_end_of(const void* block, std::size_t size, place where) {
  if (execution_.unjoined() == 0 || execution_.is_speculating()) return;
  const memory_access* earlier =
      shadow_.check_write(block, size, execution_.current_thread(), execution_.known());
  if (earlier != nullptr) execution_.fail_by_race_with_free(report_of(block, *earlier), where);
}

[[gnu::cold, gnu::noinline]] exact::access_report plain_memory::report_of(
    const void* address, const memory_access& access) {
  return {.address = address,
          .thread = access.thread,
          .step = access.index,
          .is_operation = (access.kind & memory_access::atomic) != 0,
          .writes = (access.kind & memory_access::writes) != 0,
          .where = {nullptr, access.code}};
}

[[gnu::cold, gnu::noinline]] void plain_memory::report_race(const void* address, std::size_t size,
                                                            const memory_access& earlier,
                                                            const memory_access& later) {
  const ordinary_heap scope;
  const memory_access& suspect = (later.kind & memory_access::unseen) != 0 ? later : earlier;
  if (suspect.has(memory_access::unseen) && !promotions_.assumes_x86()) {
    execution_.give_up(fmt::format(
        "the checker cannot see whether the access at {} is atomic, and another thread uses that "
        "memory at the same time. It is assembly, or was not compiled for the checker. "
        "--assume-x86 gives it the meaning that it has on x86-64",
        name_code(suspect.code)));
  }
  if (!earlier.races_with(later)) {
    if (this_thread().atomics.last_address == address && can_be_cut(address, size)) {
      this_run().facts().learn_cuts_around(address, size);
    }
    return execution_.fail_and_go_on(
        failure_kind::misuse,
        "atomic accesses of different sizes overlap, and one is unaligned or on the seam",
        {nullptr, later.code});
  }
  // A run that is being described has its callers' places, and nothing left to learn.
  if (!state_.is_describing()) promotions_.resolve(earlier, later);
  execution_.fail_by_race(report_of(address, later), report_of(address, earlier),
                          promotions_.advice_on(earlier, later));
}

}  // namespace fencepost::detail::instrumented
