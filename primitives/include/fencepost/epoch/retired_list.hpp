// The nodes that an epoch domain will delete after a grace period. Include <fencepost/epoch.hpp>
// instead.
//
// Any threads may add and collect at once, and neither waits. One batch at a time waits for a grace
// period, which begins after the batch has been taken from the stack.
#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

#include <fencepost/epoch/grace_periods.hpp>
#include <fencepost/intrusive_stack.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class retired_list {
 public:
  explicit retired_list(epoch_protocol& epochs) noexcept : epochs_(epochs) {}
  retired_list(const retired_list&) = delete;
  retired_list& operator=(const retired_list&) = delete;

  // A deleter may retire more nodes.
  ~retired_list() {
    delete_all(waiting_.get());
    while (record* const added = added_.pop_all()) delete_all(added);
  }

  // Returns false, having done nothing, if memory has run out.
  template <class Node, class Deleter>
  bool try_add(Node* node, Deleter&& deleter) {
    record* const added = new (std::nothrow)
        record_of<Node, std::decay_t<Deleter>>(node, std::forward<Deleter>(deleter));
    if (added == nullptr) return false;
    added_.push(added);
    // It only decides when to collect.
    const std::size_t earlier =
        additions_.fetch_add(1, order<"epoch.retire.count", std::memory_order_relaxed>);
    if ((earlier + 1) % collection_interval == 0) collect();
    return true;
  }

  // Returns how many nodes it deleted.
  std::size_t collect() noexcept {
    // Acquires the waiting batch from "epoch.collect.unlock".
    if (collecting_.exchange(true, order<"epoch.collect.lock", std::memory_order_acquire>))
      return 0;
    record* const older = take_elapsed();
    if (waiting_.get() == nullptr) {
      waiting_.set(added_.pop_all());
      if (waiting_.get() != nullptr) period_ = epochs_.start();
    }
    record* const newer = take_elapsed();
    // Publishes the waiting batch, and what its polls have acquired, to "epoch.collect.lock".
    collecting_.store(false, order<"epoch.collect.unlock", std::memory_order_release>);
    return delete_all(older) + delete_all(newer);
  }

 private:
  static constexpr std::size_t collection_interval = 64;

  struct record : stack_node<record> {
    virtual ~record() = default;
  };

  template <class Node, class Deleter>
  class record_of final : public record {
   public:
    record_of(Node* node, Deleter deleter) : node_(node), deleter_(std::move(deleter)) {}
    ~record_of() override { deleter_(node_); }

   private:
    Node* node_;
    Deleter deleter_;
  };

  record* take_elapsed() noexcept {
    record* const batch = waiting_.get();
    if (batch == nullptr || !epoch_protocol::has_elapsed(period_)) return nullptr;
    waiting_.set(nullptr);
    return batch;
  }

  static std::size_t delete_all(record* first) noexcept {
    std::size_t deleted = 0;
    for (; first != nullptr; ++deleted) delete std::exchange(first, first->next());
    return deleted;
  }

  intrusive_stack<record> added_;
  epoch_protocol& epochs_;
  atomic<std::size_t> additions_{0};
  atomic<bool> collecting_{false};
  cell<record*> waiting_{nullptr};
  grace_period period_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
