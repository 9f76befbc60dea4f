#include "instrumented/memory/plain_memory.hpp"

#include <fmt/format.h>

#include "instrumented/front_end.hpp"
#include "instrumented/memory/cut_words.hpp"
#include "instrumented/threads/spinning.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Each costs two signals, and a loop among them cannot be recognised.
constexpr std::uint32_t most_unseen_accesses = 20'000;

bool is_on_own_stack(const void* address) {
  return static_cast<std::size_t>(this_thread().stack_top -
                                  static_cast<const std::byte*>(address)) <=
         model_memory::max_stack_size;
}

}  // namespace

void plain_memory::begin_run() {
  undo_.undo();
  shadow_.clear();
  lives_.begin_run();
  may_record_quickly_ =
      !state_.is_describing() && (!execution_.is_in_cycle() || execution_.is_speculating());
}

inline memory_access plain_memory::access_now(std::uint8_t kind, std::uintptr_t code) const {
  const bool is_operation = (kind & memory_access::atomic) != 0;
  return {code, execution_.steps_taken() + (is_operation ? 0 : 1),
          static_cast<std::uint8_t>(execution_.current_thread()), kind};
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
  if (state_.is_describing() && (kind & memory_access::unseen) == 0) code = caller().line;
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

inline void plain_memory::note_effects(const void* address, std::size_t size, std::uint8_t kind) {
  const bool writes = (kind & memory_access::writes) != 0;
  if (is_on_own_stack(address)) return;
  if (writes || model_memory::contains(address)) execution_.set_after_plain_access(true);
  if (writes) before_shared_write(address, size);
}

[[gnu::noinline]] void plain_memory::access_slowly(const void* address, std::size_t size,
                                                   std::uint8_t kind) {
  if (std::int64_t& budget = this_thread().plain_budget; budget < 0) {
    // A few looks in a row, so that a turn of the loop fits between two of them.
    if (budget < -64) budget = thread_state::plain_accesses_between_looks;
    if (kind == memory_access::reads) watch_for_loop_on(address);
  }
  record(address, size, kind, this_thread().entry().return_address());
  note_effects(address, size, kind);
}

void plain_memory::access(const void* address, std::size_t size, std::uint8_t kind) {
  if (--this_thread().plain_budget < 0 || !record_quickly(address, size, kind)) {
    access_slowly(address, size, kind);
  } else {
    note_effects(address, size, kind);
  }
  if (!lifetimes::is_known_alive(address))
    lives_.check(address, this_thread().entry().return_address());
}

void plain_memory::operation(const void* address, std::size_t size, bool writes,
                             std::uintptr_t code) {
  const std::uint8_t kind = memory_access::atomic | (writes ? memory_access::writes : 0);
  if (!record_quickly(address, size, kind)) record(address, size, kind, code);
  if (!lifetimes::is_known_alive(address)) lives_.check(address, code);
}

void plain_memory::unseen_access(const void* address, std::size_t size, bool writes,
                                 std::uintptr_t code) {
  if (++this_thread().unseen_accesses > most_unseen_accesses) {
    const ordinary_heap scope;
    execution_.give_up(fmt::format(
        "code that was not compiled for the checker made more than {} memory accesses on one "
        "thread, the last at {}",
        most_unseen_accesses, name_code(code)));
  }
  record(address, size, memory_access::unseen | (writes ? memory_access::writes : 0), code);
  if (!writes) return;
  undo_.before_write(address, size);
  if (!is_on_own_stack(address)) this_thread().loops.changed();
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
  const ordinary_heap scope;
  state_.label_unless_labelled(address, name_of_global(address));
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
  if ((suspect.kind & memory_access::unseen) != 0) {
    execution_.give_up(fmt::format(
        "the checker cannot see whether the access at {} is atomic, and another thread uses that "
        "memory at the same time. It is assembly, or was not compiled with the flags of "
        "fencepost::instrumented_main",
        name_code(suspect.code)));
  }
  if ((earlier.kind & later.kind & memory_access::atomic) != 0) {
    if (this_thread().atomics.last_address == address && can_be_cut(address, size)) {
      this_run().facts().learn_cuts_around(address, size);
    }
    return execution_.fail_and_go_on(
        failure_kind::misuse,
        "atomic accesses of different sizes overlap, and one is unaligned or on the seam",
        {nullptr, later.code});
  }
  execution_.fail_by_race(report_of(address, later), report_of(address, earlier));
}

}  // namespace fencepost::detail::instrumented
