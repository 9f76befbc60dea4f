// A lock-free stack whose nodes carry their own links.
//
// Any number of threads may push, prepend and take nodes at once. What a thread wrote before it
// pushed a node happens before what the thread that takes the node does next. The stack neither
// allocates nor frees.
//
// ABA is the caller's to prevent. A pop that loses its race still reads the link of the node that
// it saw on top, and would take that node again if it came back. So a node that has left the stack
// may be pushed again, or destroyed, only after every pop() then in progress has ended: pop inside
// a read section of <fencepost/epoch.hpp>, and synchronize before reuse. A stack that is emptied
// only by pop_all() and exchange_all(), or by one thread alone, needs no such care.
#pragma once

#include <atomic>
#include <cassert>
#include <cstddef>

#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

template <class Node>
class intrusive_stack;

// The base of a node: `struct job : stack_node<job>`. The link has memory of its own, never shared
// with the payload, because a losing pop may read it while the winner uses the node.
template <class Node>
class stack_node {
 public:
  // For the node's owner, or for anyone while nobody changes the link.
  Node* next() const noexcept { return next_.load_plain(); }

  // For the node's owner, to build a chain.
  void set_next(Node* successor) noexcept {
    // Atomic only for the sake of a losing "stack.pop.link"; whatever shares the node publishes it.
    next_.store(successor, order<"stack.link", std::memory_order_relaxed>);
  }

 private:
  friend class intrusive_stack<Node>;

  atomic<Node*> next_{nullptr};
};

template <class Node>
class intrusive_stack {
 public:
  // Returns whether the stack was empty, which makes this node its bottom.
  bool push(Node* node) noexcept { return prepend(node, node); }

  // Adds the caller's chain from `first` to `last` in one step, with `first` on top. Returns
  // whether the stack was empty, which makes `last` its bottom.
  bool prepend(Node* first, Node* last) noexcept {
    assert(first != nullptr && last != nullptr);
    // A guess that the CAS confirms, and that is never dereferenced.
    Node* top = top_->load(order<"stack.push.top", std::memory_order_relaxed>);
    do {
      link(last).set_next(top);
      // Publishes the chain to "stack.pop.top", "stack.pop.take" and "stack.pop_all". Every later
      // change of the top is a read-modify-write, so it is still published when it lies deeper.
    } while (!top_->compare_exchange_weak(top, first,
                                          order<"stack.push.publish", std::memory_order_release>));
    return top == nullptr;
  }

  // Returns the node that a pop would try to take, or null. Another thread may take it at any time.
  Node* peek() const noexcept {
    // Acquires the node and its link from "stack.push.publish".
    return top_->load(order<"stack.pop.top", std::memory_order_acquire>);
  }

  // Returns the top node with a null link, or null if the stack is empty.
  [[nodiscard]] Node* pop() noexcept {
    Node* top = peek();
    while (top != nullptr) {
      // Acquired with the node. If its new owner has changed it since, the CAS fails.
      Node* below = link(top).next_.load(order<"stack.pop.link", std::memory_order_relaxed>);
      // On failure, acquires the next candidate from "stack.push.publish".
      if (top_->compare_exchange_weak(top, below,
                                      order<"stack.pop.take", std::memory_order_acquire>)) {
        link(top).set_next(nullptr);
        break;
      }
    }
    return top;
  }

  // Returns the whole chain, newest first, or null.
  [[nodiscard]] Node* pop_all() noexcept {
    // Acquires every node of the chain from "stack.push.publish".
    return top_->exchange(nullptr, order<"stack.pop_all", std::memory_order_acquire>);
  }

  // As pop_all(), but leaves the caller's chain in its place, which need not be walked to its end.
  [[nodiscard]] Node* exchange_all(Node* first) noexcept {
    // Acquires the old chain as "stack.pop_all" does, and publishes the new one as a push does.
    return top_->exchange(first, order<"stack.exchange_all", std::memory_order_acq_rel>);
  }

  // A hint while other threads change the stack.
  bool empty() const noexcept {
    // Nothing is read through the pointer.
    return top_->load(order<"stack.empty", std::memory_order_relaxed>) == nullptr;
  }

  // These two require that nobody changes the stack meanwhile.
  Node* top() const noexcept { return top_->load_plain(); }

  std::size_t size() const noexcept {
    std::size_t nodes = 0;
    for (Node* node = top(); node != nullptr; node = link(node).next()) ++nodes;
    return nodes;
  }

 private:
  // A node may have members of its own called next or set_next.
  static stack_node<Node>& link(Node* node) noexcept { return *node; }

  padded<atomic<Node*>> top_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
