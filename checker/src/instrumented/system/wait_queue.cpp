#include "instrumented/system/wait_queue.hpp"

#include "instrumented/system/call.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::uint64_t queue_is_locked = std::uint64_t{1} << 40;

constexpr transition locking_queue{"", [](const access_payload&, std::uint64_t state) {
                                     return (state & queue_is_locked) != 0
                                                ? transition::impossible()
                                                : transition::writes(state | queue_is_locked);
                                   }};
constexpr transition setting_sleepers{
    "system call on", [](const access_payload& access, std::uint64_t state) {
      return (state & queue_is_locked) != 0 ? transition::writes(access.operand)
                                            : transition::impossible();
    }};

}  // namespace

thread_set wait_queue::lock() const {
  return apply(word_, locking_queue, 0, ordering::acquire).value;
}

void wait_queue::unlock(thread_set asleep) const {
  apply(word_, setting_sleepers, asleep, ordering::release);
}

void wait_queue::sleep(thread_set asleep, bool may_time_out) const {
  const thread_set me = thread_bit(this_execution().current_thread());
  unlock(asleep | me);
  this_execution().read_internal({.op = exact::operation::wake,
                                  .address = word_,
                                  .object = value_kind::condition,
                                  .rule = {.waits = exact::wait_rule::until_cleared,
                                           .read_mode = exact::mode::acquire,
                                           .keeps_order = true},
                                  .expected = me},
                                 caller(), may_time_out);
  this_thread().loops.changed();
}

}  // namespace fencepost::detail::instrumented
