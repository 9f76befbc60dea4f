// The protocol between an epoch domain's readers and writers. Include <fencepost/epoch.hpp>
// instead, which has its contract.
//
// A reader copies the counter into its slot when it enters, and clears the slot when it leaves. A
// writer advances the counter, and then polls each slot until it is clear or holds the new value.
//
// A reader's announcement and a writer's poll are both read-modify-writes of the reader's slot, so
// whichever comes second synchronises with the first. Attaching and advancing meet on the counter
// in the same way. That is why there is no fence and no seq_cst.
#pragma once

#include <atomic>
#include <cassert>
#include <cstddef>
#include <cstdint>

#include <fencepost/epoch/slot_table.hpp>
#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

// A grace period that has begun. It remembers which readers it has already seen pass, and serves
// one thread at a time. One that is default-constructed has elapsed.
class grace_period {
  friend class epoch_protocol;

  std::uint64_t goal_ = 0;
  epoch_slot_table::walk readers_;
};

class epoch_protocol {
 public:
  using slot = epoch_slot_table::slot;

  explicit epoch_protocol(std::uint64_t first_epoch) : counter_{first_epoch * step + active_bit} {}

  std::uint64_t current_epoch() const noexcept {
    // A statistic: it protects nothing.
    return counter_->load(order<"epoch.current", std::memory_order_relaxed>) / step;
  }

  // Returns null if memory has run out.
  slot* try_attach() noexcept {
    slot* const claimed = slots_.try_claim();
    // Publishes the claim to each later "epoch.advance". An earlier one need not poll this slot,
    // since every "epoch.enter.counter" will see its epoch.
    if (claimed != nullptr)
      counter_->fetch_add(0, order<"epoch.attach", std::memory_order_release>);
    return claimed;
  }

  void enter(slot& own) noexcept {
    if (own.depth++ != 0) return;
    // Acquires from "epoch.advance", since a writer does not wait for a reader of its own epoch.
    const std::uint64_t epoch =
        counter_->load(order<"epoch.enter.counter", std::memory_order_acquire>);
    // Acquires from an "epoch.poll" that found this slot idle and went on.
    own.state.exchange(epoch, order<"epoch.enter.announce", std::memory_order_acquire>);
  }

  static void leave(slot& own) noexcept {
    assert(own.depth != 0);
    if (--own.depth != 0) return;
    // Publishes the section's accesses to "epoch.poll".
    own.state.store(idle, order<"epoch.leave", std::memory_order_release>);
  }

  // Ends the reader's section and begins another. `announced` is what its last renewal returned, or
  // zero. The slot is never idle in between, so no writer can go on without seeing this store.
  std::uint64_t renew(slot& own, std::uint64_t announced) noexcept {
    // Acquires from "epoch.advance", as "epoch.enter.counter" does.
    const std::uint64_t epoch =
        counter_->load(order<"epoch.renew.counter", std::memory_order_acquire>);
    if (epoch != announced) [[unlikely]] {
      // Publishes the last section's accesses to "epoch.poll".
      own.state.store(epoch, order<"epoch.renew.announce", std::memory_order_release>);
    }
    return epoch;
  }

  grace_period start() noexcept {
    grace_period started;
    // Publishes the caller's unlinking to each reader that sees the new epoch, and acquires the
    // claims of those that attached before it.
    started.goal_ =
        counter_->fetch_add(step, order<"epoch.advance", std::memory_order_acq_rel>) + step;
    started.readers_ = epoch_slot_table::walk(slots_);
    return started;
  }

  // It does not wait for the reader of `ignored`.
  static bool has_elapsed(grace_period& period, const slot* ignored = nullptr) noexcept {
    for (slot* each = nullptr; (each = period.readers_.current()) != nullptr;
         period.readers_.advance()) {
      if (each != ignored && !has_passed(*each, period.goal_)) return false;
    }
    return true;
  }

  void synchronize() noexcept {
    grace_period period = start();
    for (slot* each = nullptr; (each = period.readers_.current()) != nullptr;
         period.readers_.advance()) {
      spin_until([&] { return has_passed(*each, period.goal_); });
    }
  }

 private:
  static constexpr std::uint64_t idle = 0;
  // Always set in the counter, so that no epoch looks idle.
  static constexpr std::uint64_t active_bit = 1;
  static constexpr std::uint64_t step = 2;

  static bool has_passed(slot& reader, std::uint64_t goal) noexcept {
    std::uint64_t seen = idle;
    // Acquires the finished sections from "epoch.leave". By rewriting an idle slot, it also
    // publishes the caller's unlinking to the next "epoch.enter.announce".
    return reader.state.compare_exchange_strong(seen, idle,
                                                order<"epoch.poll", std::memory_order_acq_rel>) ||
           static_cast<std::int64_t>(seen - goal) >= 0;
  }

  epoch_slot_table slots_;
  padded<atomic<std::uint64_t>> counter_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
