#include "instrumented/system/futex.hpp"

#include <fmt/core.h>
#include <linux/futex.h>

#include <algorithm>
#include <array>
#include <bit>

#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"
#include "instrumented/system/wait_queue.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Of each sleeper. It is set and read under the queue's lock.
constinit std::array<std::uint32_t, thread_numbers> sleepers_bitsets{};

bool word_holds(std::uint32_t* word, std::uint32_t value) {
  return this_run()
             .atomics()
             .access({.address = word,
                      .size = sizeof *word,
                      .kind = atomic_kind::load,
                      .operand = 0,
                      .order = std::memory_order_relaxed,
                      .internal = true})
             .value == value;
}

// A wait that ends by itself never joins the sleepers, as if it had ended before any wake came.
long futex_wait(const wait_queue& queue, std::uint32_t* word, std::uint32_t value,
                const timespec* timeout, bool is_deadline, std::uint32_t bitset) {
  if (timeout != nullptr && !is_valid(timeout)) return fail_with(EINVAL);
  watch_for_loop_on(word);
  if (happens_spuriously()) {
    if (!word_holds(word, value)) this_execution().discard();
    return 0;
  }
  if (timeout != nullptr && times_out()) {
    if (!word_holds(word, value)) this_execution().discard();
    (is_deadline ? pass_until : pass_for)(*timeout);
    return fail_with(ETIMEDOUT);
  }
  const thread_set asleep = queue.lock();
  if (!word_holds(word, value)) {
    queue.unlock(asleep);
    return fail_with(EAGAIN);
  }
  sleepers_bitsets[this_execution().current_thread()] = bitset;
  queue.sleep(asleep, timeout != nullptr);
  return 0;
}

// Any of them, in the order of their numbers so that each set is chosen once.
thread_set choose_threads(thread_set among, int count) {
  thread_set chosen = 0;
  for (; count > 0 && std::popcount(among) > count; --count) {
    const auto ways = static_cast<std::uint32_t>(std::popcount(among) - count + 1);
    for (auto skipped = this_execution().choose(exact::operation::pick, ways, caller());
         skipped > 0; --skipped) {
      among &= among - 1;
    }
    chosen |= among & -among;
    among &= among - 1;
  }
  return count > 0 ? chosen | among : chosen;
}

// It does not use the word, which may have been freed.
long futex_wake(const wait_queue& queue, int count, std::uint32_t bitset) {
  const thread_set asleep = queue.lock();
  thread_set matching = 0;
  for (const int thread : each_thread(asleep)) {
    if ((sleepers_bitsets[thread] & bitset) != 0) matching |= thread_bit(thread);
  }
  // Linux wakes one before it looks at the count.
  const thread_set woken = choose_threads(matching, std::max(count, 1));
  queue.unlock(asleep & ~woken);
  if (woken != 0) this_thread().loops.changed();
  return std::popcount(woken);
}

}  // namespace

long futex_call(std::uint32_t* word, int operation, std::uint32_t value, const timespec* timeout,
                std::uint32_t bitset) {
  const int command = operation & FUTEX_CMD_MASK;
  const bool has_bitset = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
  if (!has_bitset) bitset = FUTEX_BITSET_MATCH_ANY;
  if (bitset == 0 || reinterpret_cast<std::uintptr_t>(word) % sizeof *word != 0)
    return fail_with(EINVAL);
  // A private wait and a shared wake do not meet.
  const wait_queue queue(kernel_word_of(word, (operation & FUTEX_PRIVATE_FLAG) != 0 ? 2 : 3));
  if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) {
    return futex_wait(queue, word, value, timeout, has_bitset, bitset);
  }
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
    return futex_wake(queue, static_cast<int>(value), bitset);
  }
  const ordinary_heap scope;
  refuse(fmt::format("futex operation {}", command));
}

}  // namespace fencepost::detail::instrumented
