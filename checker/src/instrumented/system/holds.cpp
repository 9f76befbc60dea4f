#include "instrumented/system/holds.hpp"

#include <algorithm>
#include <vector>

#include "instrumented/system/call.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {
namespace {

constinit per_run<std::vector<hold>> all_holds;

}  // namespace

hold* own_hold_of(const void* lock) {
  const int me = this_execution().current_thread();
  const auto found = std::find_if(all_holds->begin(), all_holds->end(), [&](const hold& each) {
    return each.lock == lock && each.thread == me;
  });
  return found != all_holds->end() ? &*found : nullptr;
}

void add_hold(const void* lock, bool is_shared) {
  this_thread().loops.lock_count_changed(1);
  this_run().memory().lives().watch_own(lock);
  if (hold* held = own_hold_of(lock)) return void(++held->depth);
  const ordinary_heap scope;
  all_holds->push_back({lock, this_execution().current_thread(),
                        this_thread().entry().return_address(), 1, is_shared});
}

void drop_hold(const void* lock) {
  this_thread().loops.lock_count_changed(-1);
  hold& held = *own_hold_of(lock);
  if (--held.depth != 0) return;
  held = all_holds->back();
  all_holds->pop_back();
}

void require_no_holds_within(const void* start, std::size_t size, place where) {
  const platform::address_range ending{reinterpret_cast<std::uintptr_t>(start), size};
  for (const hold& each : *all_holds) {
    if (!ending.holds(reinterpret_cast<std::uintptr_t>(each.lock))) continue;
    return this_execution().fail_and_go_on(failure_kind::use_after_destroy,
                                           "a lock is destroyed while a thread holds it", where);
  }
}

void require_no_holds_of_ended_threads() {
  for (const hold& each : *all_holds) {
    if (each.thread == 0 || !is_library_code(each.code)) continue;
    return this_execution().fail_and_go_on(
        failure_kind::misuse, "a thread ended while it held a lock", {nullptr, each.code});
  }
}

}  // namespace fencepost::detail::instrumented
