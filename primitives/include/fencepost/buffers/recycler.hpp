// The lists through which a buffer allocator's threads pass their buffers. Include
// <fencepost/buffer_allocator.hpp> instead, which has the contract.
//
// A released node cannot go straight to the free stack, where a slow pop that remembers it would
// suffer ABA. So pops run in read sections, and the node goes to the pending stack. A *transfer*
// takes that whole stack, starts a grace period, and prepends the batch to the free stack once the
// period has elapsed.
//
// No thread waits for that. If a reader holds the period up, the batch is parked, and a later
// transfer looks again. Meanwhile its nodes may still be *used*: only their return to the free
// stack is unsafe. The pending and parked stacks are only ever taken whole, so they have no ABA.
//
// One thread at a time transfers. A thread that finds it busy asks it to look again, and a thread
// asks whenever it has changed something and sees too many nodes pending. So the last thread to
// finish never leaves more than the threshold behind.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include <fencepost/buffers/pool_word.hpp>
#include <fencepost/epoch/grace_periods.hpp>
#include <fencepost/intrusive_stack.hpp>
#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

template <class Node>
class recycler {
  using word = detail::pool_word;

 public:
  // What one thread keeps between calls. Inside a section of its own it counts only now and then,
  // since it cannot be the last to finish there.
  struct user {
    bool is_in_section() const noexcept { return reader != nullptr && reader->depth != 0; }

    epoch_protocol::slot* reader = nullptr;
    std::uint64_t uncounted = 0;  // a change to the word
    std::int64_t uncounted_releases = 0;
  };

  recycler(epoch_protocol& epochs, std::size_t threshold) noexcept
      : epochs_(epochs),
        threshold_(static_cast<std::int64_t>(
            std::min<std::size_t>(threshold, std::numeric_limits<std::int32_t>::max()))) {}

  word counts() const noexcept {
    // A statistic, or a hint: no node is reached through it.
    return {word_->load(order<"allocator.counts.read", std::memory_order_relaxed>)};
  }

  // A hint that a transfer is being held up, so that new nodes would only pile up behind it.
  bool is_held_up() const noexcept {
    return !(pending_.empty() && parked_.empty()) && is_overdue(counts());
  }

  // For a node that no thread has seen on the free stack.
  void add_new(Node* fresh) noexcept {
    free_.push(fresh);
    count(word::change(1, 0));
  }

  Node* pop_free(user& caller) noexcept {
    if (free_.peek() == nullptr) return nullptr;
    epochs_.enter(*caller.reader);
    Node* const popped = free_.pop();
    epoch_protocol::leave(*caller.reader);
    if (popped != nullptr) caller.uncounted += word::change(-1, 0);
    // This section may be the one that a parked batch was waiting for.
    if (!caller.is_in_section()) settle(caller);
    return popped;
  }

  // Takes a node that is not yet free, or returns null if it meets none.
  Node* take_pending(user& caller) noexcept {
    // Keeps the taking behind it, or "allocator.hands.recheck" could miss a thread that has left
    // the stacks empty.
    hands_.fetch_add(1, order<"allocator.hands.raise", std::memory_order_acquire>);
    Node* const taken = take_one_and_return_the_rest(caller);
    // Publishes the return of the rest to "allocator.hands.look".
    hands_.fetch_add(one_hand_lowered - 1,
                     order<"allocator.hands.lower", std::memory_order_release>);
    if (taken != nullptr && !caller.is_in_section()) settle(caller);
    return taken;
  }

  // Returns null only if no node is free or pending. It waits while another thread has nodes in
  // hand, which that thread never keeps beyond its present call.
  Node* take_any(user& caller) noexcept {
    for (;;) {
      spin_until([&] { return !lock(word::locked).has(word::locked); });
      // Acquires from "allocator.hands.lower".
      const std::uint64_t hands =
          hands_.load(order<"allocator.hands.look", std::memory_order_acquire>);
      Node* taken = pop_free(caller);
      if (taken == nullptr) taken = take_one_and_return_the_rest(caller);
      const bool is_certain =
          taken != nullptr ||
          (hands % one_hand_lowered == 0 &&
           // An update, to see the latest value. "stack.pop_all" has kept it behind the look.
           hands_.fetch_add(0, order<"allocator.hands.recheck", std::memory_order_relaxed>) ==
               hands);
      transfer_and_unlock(caller.reader, {}, false);
      settle(caller);
      if (is_certain) return taken;
      // Only a hint for when to try again.
      spin_until([&] {
        return hands_.load(order<"allocator.hands.wait", std::memory_order_relaxed>) %
                   one_hand_lowered ==
               0;
      });
    }
  }

  void release(user& caller, Node* first, Node* last, std::int64_t nodes) noexcept {
    pending_.prepend(first, last);
    caller.uncounted += word::change(0, nodes);
    caller.uncounted_releases += nodes;
    if (!caller.is_in_section() || caller.uncounted_releases > threshold_) settle(caller);
  }

  // Counts what the caller has done, and transfers if too many nodes are pending.
  void settle(user& caller) noexcept {
    caller.uncounted_releases = 0;
    const word now = count(std::exchange(caller.uncounted, 0));
    if (is_overdue(now) && !now.has(word::locked | word::asked)) ask_for_transfer(caller.reader);
  }

  // Transfers however few nodes are pending, and waits for the readers. False if a transfer is
  // running. It holds neither the lock nor the nodes while it waits.
  bool transfer_all() noexcept {
    const word before = lock(word::locked);
    if (before.has(word::locked)) return false;
    put_pending(chain_from(parked_.pop_all()));
    is_parked_.set(false);
    if (transfer_and_unlock(nullptr, before, true)) return true;
    epochs_.synchronize();
    ask_for_transfer(nullptr);
    return true;
  }

  // Calls visit(Node* first) for each list. Requires that no other thread uses them.
  template <class Visitor>
  void for_each_chain(Visitor&& visit) {
    for (const intrusive_stack<Node>* each : {&free_, &pending_, &parked_}) visit(each->top());
  }

 private:
  static constexpr std::uint64_t one_hand_lowered = std::uint64_t{1} << 20;

  struct chain {
    Node* first = nullptr;
    Node* last = nullptr;
    std::int64_t nodes = 0;
  };

  bool is_overdue(word seen) const noexcept { return seen.pending() > threshold_; }

  static chain chain_from(Node* first) noexcept {
    chain walked{first};
    for (Node* each = first; each != nullptr; each = each->next(), ++walked.nodes)
      walked.last = each;
    return walked;
  }

  void put_pending(const chain& returned) noexcept {
    if (returned.first != nullptr) pending_.prepend(returned.first, returned.last);
  }

  // The rest may be long, and what has arrived meanwhile is short, so only that is walked.
  Node* take_one_and_return_the_rest(user& caller) noexcept {
    Node* taken = pending_.pop_all();
    if (taken == nullptr) taken = parked_.pop_all();
    if (taken == nullptr) return nullptr;
    if (Node* const rest = taken->next()) put_pending(chain_from(pending_.exchange_all(rest)));
    taken->set_next(nullptr);
    caller.uncounted += word::change(0, -1);
    return taken;
  }

  word count(std::uint64_t change) noexcept {
    // Publishes the caller's push, and the end of its section, to the transfer that looks next.
    return {word_->fetch_add(change, order<"allocator.counts.change", std::memory_order_release>) +
            change};
  }

  word lock(std::uint64_t flags) noexcept {
    // Acquires from "allocator.transfer.unlock" and from each "allocator.counts.change".
    return {word_->fetch_or(flags, order<"allocator.transfer.lock", std::memory_order_acquire>)};
  }

  [[gnu::noinline]] void ask_for_transfer(const epoch_protocol::slot* own) noexcept {
    word before = lock(word::locked);
    if (before.has(word::locked)) before = lock(word::locked | word::asked);
    if (!before.has(word::locked)) transfer_and_unlock(own, before, is_overdue(before));
  }

  // Returns false if it leaves a batch parked. The caller's own section is no pop, and is ignored.
  // `seen` is a guess at the word.
  bool transfer_and_unlock(const epoch_protocol::slot* own, word seen,
                           bool takes_pending) noexcept {
    for (;;) {
      const chain batch = elapsed_batch(own, takes_pending);
      if (batch.first != nullptr) free_.prepend(batch.first, batch.last);
      const bool is_finished = !is_parked_.get();
      const bool may_find_more = is_finished && (batch.first != nullptr || !takes_pending);
      seen.bits |= word::locked;
      word next;
      // Publishes this transfer to "allocator.transfer.lock", or acquires what was done by the
      // threads that asked.
      do {
        next = {seen.bits + word::change(batch.nodes, -batch.nodes)};
        const bool goes_on = seen.has(word::asked) || (may_find_more && is_overdue(next));
        next.bits &= ~(goes_on ? word::asked : word::locked);
      } while (!word_->compare_exchange_strong(
          seen.bits, next.bits, order<"allocator.transfer.unlock", std::memory_order_acq_rel>));
      if (!next.has(word::locked)) return is_finished;
      seen = next;
      takes_pending = is_overdue(next);
    }
  }

  chain elapsed_batch(const epoch_protocol::slot* own, bool takes_pending) noexcept {
    if (is_parked_.get()) {
      if (!epoch_protocol::has_elapsed(period_, own)) return {};
      is_parked_.set(false);
      if (Node* const parked = parked_.pop_all()) return chain_from(parked);
    }
    const chain batch = chain_from(takes_pending ? pending_.pop_all() : nullptr);
    if (batch.first == nullptr) return {};
    period_ = epochs_.start();
    if (epoch_protocol::has_elapsed(period_, own)) return batch;
    parked_.prepend(batch.first, batch.last);
    is_parked_.set(true);
    return {};
  }

  intrusive_stack<Node> free_;
  intrusive_stack<Node> pending_;
  intrusive_stack<Node> parked_;
  padded<atomic<std::uint64_t>> word_;
  epoch_protocol& epochs_;
  const std::int64_t threshold_;
  // How many threads are in take_pending(), below how many have been.
  alignas(padding_size) atomic<std::uint64_t> hands_{0};
  // The rest is for the thread that transfers.
  alignas(padding_size) grace_period period_;
  cell<bool> is_parked_{false};
};

}  // namespace fencepost::inline FENCEPOST_BUILD
