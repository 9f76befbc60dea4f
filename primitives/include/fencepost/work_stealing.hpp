// A deque for each of a fixed number of workers, who steal from one another until no work is left.
//
//   work.deque(0).push(root);
//   // Then, on each worker's thread:
//   work.drain(worker, [&](object* from, auto& own) {
//     for (object* to : from->references) {
//       if (marks.mark_at(to)) own.push(to);
//     }
//   });
//
// Workers are numbered from 0, and one thread at a time acts as each. It owns that worker's deque.
// Before the workers start, whoever starts them may push to any deque.
//
//  - Every worker must take part in every phase: the others wait for it.
//  - A phase ends only when every item has been visited, and every deque is empty.
//  - What came before a push happens before the visit of that item, and every visit happens before
//    the end of the phase on every worker.
//  - A worker may push for the next phase, and drain it, as soon as its own phase has ended.
//
// A worker's number that is too large throws std::out_of_range.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include <fencepost/failure.hpp>
#include <fencepost/sync.hpp>
#include <fencepost/terminator.hpp>
#include <fencepost/work_deque.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

template <class Item = void*>
class work_stealing_set {
 public:
  // Throws std::invalid_argument for no workers or a bad capacity, and std::bad_alloc.
  explicit work_stealing_set(std::size_t workers, const work_deque_options& options = {})
      : work_stealing_set(std::nothrow, workers, options) {
    if (deques_ == nullptr) detail::fail_for_memory();
  }

  // As the constructor, but returns null if memory has run out.
  static std::unique_ptr<work_stealing_set> try_create(std::size_t workers,
                                                       const work_deque_options& options = {}) {
    std::unique_ptr<work_stealing_set> set(new (std::nothrow)
                                               work_stealing_set(std::nothrow, workers, options));
    if (set == nullptr || set->deques_ == nullptr) return nullptr;
    return set;
  }

  std::size_t workers() const noexcept { return terminator_.workers(); }

  work_deque<Item>& deque(std::size_t worker) {
    if (worker >= workers()) fail_for_worker(worker);
    return *deques_[worker];
  }

  // Calls visit(item, the worker's deque) until the phase ends. If the visitor throws, the phase
  // goes on, and this worker must call drain() again.
  template <class Visitor>
  void drain(std::size_t worker, Visitor&& visit) {
    work_deque<Item>& own = deque(worker);
    for (;;) {
      if (const std::optional<Item> item = own.pop()) [[likely]] {
        visit(*item, own);
      } else if (const std::optional<Item> stolen = steal(worker)) {
        visit(*stolen, own);
      } else if (offer(worker, [] { return false; })) {
        return;
      }
    }
  }

  // The two steps of drain(), for a worker that has another source of work too.

  // An item of the worker's own, or else a stolen one. It does not wait.
  [[nodiscard]] std::optional<Item> take(std::size_t worker) {
    if (const std::optional<Item> item = deque(worker).pop()) return *item;
    return steal(worker);
  }

  // Waits until the phase ends, and returns true; or returns false once there seems to be something
  // to steal, or sees_other_work() is true. That predicate only reads, and does not throw. A worker
  // that still has items of its own gets false at once.
  template <class Predicate>
  [[nodiscard]] bool offer_termination(std::size_t worker, Predicate&& sees_other_work) {
    const work_deque<Item>& own = deque(worker);
    return own.overflow_size() == 0 && own.looks_empty() && offer(worker, sees_other_work);
  }

 private:
  // Leaves deques_ null if memory runs out.
  work_stealing_set(std::nothrow_t /*tag*/, std::size_t workers, const work_deque_options& options)
      : terminator_(workers) {
    const std::size_t capacity = detail::checked_deque_capacity(options.capacity);
    slots_ = detail::try_make_array<atomic<Item>>(workers, capacity);
    if (slots_ == nullptr) return;
    deques_ = detail::try_make_array<std::optional<work_deque<Item>>>(workers);
    if (deques_ == nullptr) return;
    for (std::size_t worker = 0; worker < workers; ++worker) {
      deques_[worker].emplace(std::span(&slots_[worker * capacity], capacity),
                              options.max_overflow);
    }
  }

  [[noreturn, gnu::cold, gnu::noinline]] void fail_for_worker(std::size_t worker) const {
    detail::fail<std::out_of_range>("work stealing: worker " + std::to_string(worker) +
                                    " is outside [0, " + std::to_string(workers()) + ")");
  }

  // Each thief starts at its neighbour, which spreads them over the victims.
  std::optional<Item> steal(std::size_t thief) noexcept {
    for (std::size_t step = 1; step < workers(); ++step) {
      if (const std::optional<Item> item = deques_[(thief + step) % workers()]->steal()) {
        return item;
      }
    }
    return {};
  }

  // Only an owner fills a deque, and it offers only with an empty one. So when all the offers
  // stand, all the deques are empty.
  template <class Predicate>
  bool offer(std::size_t worker, Predicate&& sees_other_work) noexcept {
    return terminator_.offer([&] { return sees_item_to_steal(worker) || sees_other_work(); });
  }

  bool sees_item_to_steal(std::size_t thief) const noexcept {
    for (std::size_t victim = 0; victim < workers(); ++victim) {
      if (victim != thief && !deques_[victim]->looks_empty()) return true;
    }
    return false;
  }

  terminator terminator_;
  std::unique_ptr<atomic<Item>[]> slots_;
  std::unique_ptr<std::optional<work_deque<Item>>[]> deques_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
