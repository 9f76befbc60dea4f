// Epoch-based reclamation: readers mark their read sections, and a writer waits them out.
//
// For each read section and each call of synchronize(), one of two things holds: the section's end
// happens before the call returns, or the start of the call happens before the section's body. So a
// writer that unlinks a node and then synchronizes may reuse or free it. Every reader that could
// have seen the node has finished, and later readers see it unlinked.
//
// A reader needs a handle, which holds one of the domain's slots. A handle serves one thread at a
// time. Any number of threads may make and destroy handles, read and synchronize at once. Entering
// and leaving are wait-free. synchronize() blocks for as long as an earlier reader stays inside,
// but readers that keep coming cannot starve it.
//
// A reader's announcement and a writer's poll are both read-modify-writes of the reader's slot, so
// whichever comes second synchronises with the first. That is why there is no fence and no seq_cst.
#pragma once

#include <atomic>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class epoch_domain {
 public:
  class handle;

  static constexpr std::size_t handle_limit = std::size_t{1} << 16;

  // Each grace period polls every slot, so ask for no more than there will be threads. Throws
  // std::invalid_argument unless `max_handles` is from 1 to handle_limit. Epochs wrap at 2^63, and
  // `first_epoch` lets a test start near there.
  explicit epoch_domain(std::size_t max_handles, std::uint64_t first_epoch = 0)
      : slots_(checked_count(max_handles)), counter_{first_epoch * step + active_bit} {}

  epoch_domain(const epoch_domain&) = delete;
  epoch_domain& operator=(const epoch_domain&) = delete;

  std::size_t max_handles() const noexcept { return slots_.size(); }

  // Goes up by one as each grace period starts.
  std::uint64_t current_epoch() const noexcept {
    // A statistic: it protects nothing.
    return counter_->load(order<"epoch.current", std::memory_order_relaxed>) / step;
  }

  // Waits for a grace period. It never returns if the caller is inside a read section;
  // handle::synchronize() checks for that.
  void synchronize() noexcept {
    // Publishes the caller's unlinking to each "epoch.enter.counter" that sees the new epoch.
    const std::uint64_t goal =
        counter_->fetch_add(step, order<"epoch.advance", std::memory_order_release>) + step;
    for (padded<slot>& each : slots_) spin_until([&] { return has_passed(*each, goal); });
  }

 private:
  struct slot {
    atomic<std::uint64_t> state{idle};  // or the counter, as the reader saw it on entry
    atomic<bool> claimed{false};
  };

  static constexpr std::uint64_t idle = 0;
  // Always set in the counter, so that no epoch looks idle.
  static constexpr std::uint64_t active_bit = 1;
  static constexpr std::uint64_t step = 2;

  static std::size_t checked_count(std::size_t max_handles) {
    if (max_handles == 0 || max_handles > handle_limit) {
      throw std::invalid_argument("epoch_domain: max_handles is " + std::to_string(max_handles) +
                                  ", and must be from 1 to " + std::to_string(handle_limit));
    }
    return max_handles;
  }

  slot& claim_slot() {
    for (padded<slot>& each : slots_) {
      // Acquires from "epoch.slot.vacate": the last holder's "epoch.leave" must not land on top of
      // this holder's announcement. Releases to a later claim that finds this slot taken, so that
      // it also sees the slot that this thread gave up, and does not count one thread twice.
      if (!each->claimed.exchange(true, order<"epoch.slot.claim", std::memory_order_acq_rel>)) {
        return *each;
      }
    }
    throw std::length_error("epoch_domain: all " + std::to_string(slots_.size()) +
                            " handles are in use; raise max_handles");
  }

  static bool has_passed(slot& reader, std::uint64_t goal) noexcept {
    std::uint64_t seen = idle;
    // Acquires the finished sections from "epoch.leave". By rewriting an idle slot, it also
    // publishes the caller's unlinking to the next "epoch.enter.announce".
    return reader.state.compare_exchange_strong(seen, idle,
                                                order<"epoch.poll", std::memory_order_acq_rel>) ||
           static_cast<std::int64_t>(seen - goal) >= 0;
  }

  std::vector<padded<slot>> slots_;
  padded<atomic<std::uint64_t>> counter_;
};

// One thread's place in a domain, which must outlive it.
class epoch_domain::handle {
 public:
  // Throws std::length_error if the domain already has max_handles() handles.
  explicit handle(epoch_domain& domain) : domain_(domain), slot_(domain.claim_slot()) {}

  handle(const handle&) = delete;
  handle& operator=(const handle&) = delete;

  ~handle() {
    assert(!in_section());
    // Publishes this holder's last "epoch.leave" to "epoch.slot.claim".
    slot_.claimed.store(false, order<"epoch.slot.vacate", std::memory_order_release>);
  }

  // Sections nest, and only the outermost counts. Prefer read_section to calling these.
  void enter() noexcept {
    if (depth_++ != 0) return;
    // Acquires from "epoch.advance", since a writer does not wait for a reader of its own epoch.
    const std::uint64_t epoch =
        domain_.counter_->load(order<"epoch.enter.counter", std::memory_order_acquire>);
    // Acquires from an "epoch.poll" that found this slot idle and went on.
    slot_.state.exchange(epoch, order<"epoch.enter.announce", std::memory_order_acquire>);
  }

  void leave() noexcept {
    assert(in_section());
    if (--depth_ != 0) return;
    // Publishes the section's accesses to "epoch.poll".
    slot_.state.store(idle, order<"epoch.leave", std::memory_order_release>);
  }

  bool in_section() const noexcept { return depth_ != 0; }

  // Waits for a grace period. Throws std::logic_error inside this handle's own read section, where
  // the wait could never end.
  void synchronize() {
    if (in_section()) {
      throw std::logic_error("epoch_domain: synchronize() inside the caller's own read section");
    }
    domain_.synchronize();
  }

 private:
  epoch_domain& domain_;
  slot& slot_;
  std::size_t depth_ = 0;
};

// A read section that lasts for a scope.
class [[nodiscard]] read_section {
 public:
  explicit read_section(epoch_domain::handle& reader) noexcept : reader_(reader) {
    reader_.enter();
  }
  read_section(const read_section&) = delete;
  read_section& operator=(const read_section&) = delete;
  ~read_section() { reader_.leave(); }

 private:
  epoch_domain::handle& reader_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
