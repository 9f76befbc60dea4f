// Runs a generated program as a model, on the seam's types.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include <fencepost/model.hpp>

#include "generation/program.hpp"

namespace fencepost::oracle {

struct shared_objects {
  std::array<atomic<int>, location_count> locations;
  std::array<mutex, mutex_count> mutexes;
  std::array<condition_variable, mutex_count> conditions;
};

class seam_thread {
 public:
  // A stretched thread may take thousands of steps that mean nothing after each operation.
  explicit seam_thread(shared_objects& shared, bool is_stretched = false)
      : shared_(shared), is_stretched_(is_stretched) {
    for (int i = 0; i < mutex_count; ++i) locks_[i] = {shared.mutexes[i], std::defer_lock};
  }

  // With a `diary`, a plain write to it comes before and after each operation.
  void run(const script& steps, cell<int>* diary) {
    const auto take = [&](const operation& op) {
      perform(op);
      if (is_stretched_) idle();
      if (diary != nullptr) diary->set(0);
    };
    if (diary != nullptr) diary->set(0);
    for (const operation& op : steps) take(op);
    for (int i = 0; i < mutex_count; ++i) {
      if (locks_[i].owns_lock()) take({action::unlock, i});
    }
    observe(log_text(log_));
  }

 private:
  static void idle() {
    constexpr std::array lengths{0, 0, 0, 0, 40, 600, 2500};
    atomic<int> own{0};
    for (int left = lengths[choose(lengths.size())]; left > 0; --left) {
      own.store(left, std::memory_order_relaxed);
    }
  }

  void perform(const operation& op) {
    const bool holds_mutex = uses_mutex(op.kind) && locks_[op.location].owns_lock();
    if (op.is_skipped(log_.empty() ? 0 : log_.back(), holds_mutex)) return;
    if (uses_mutex(op.kind)) {
      use_mutex(op.kind, locks_[op.location], shared_.conditions[op.location]);
    } else {
      use_location(op, shared_.locations[op.location]);
    }
  }

  void use_location(const operation& op, atomic<int>& target) {
    int seen = op.expected;
    switch (op.kind) {
      case action::load:
        return log_.push_back(target.load(op.order));
      case action::store:
        return target.store(op.operand, op.order);
      case action::exchange:
        return log_.push_back(target.exchange(op.operand, op.order));
      case action::fetch_add:
        return log_.push_back(target.fetch_add(op.operand, op.order));
      case action::strong_cas:
      case action::weak_cas:
        log_.push_back(compare_exchange(op, target, seen) ? 1 : 0);
        return log_.push_back(seen);
      case action::plain_load:
        return log_.push_back(target.load_plain());
      case action::plain_store:
        return target.store_plain(op.operand);
      case action::fence:
        return fence(op.order);
      case action::spin_load:
        spin_until([&] { return (seen = target.load(op.order)) != op.expected; });
        return log_.push_back(seen);
      case action::spin_exchange:
        spin_until([&] { return (seen = target.exchange(op.operand, op.order)) != op.operand; });
        return log_.push_back(seen);
      case action::spin_cas:
        return spin_until([&] { return compare_exchange(op, target, seen = op.expected); });
      case action::wait:
        return target.wait(op.expected, op.order);
      case action::notify_one:
        return target.notify_one();
      case action::notify_all:
        return target.notify_all();
      case action::choose:
        return log_.push_back(choose(2));
      default:
        return assume(false);
    }
  }

  void use_mutex(action kind, std::unique_lock<mutex>& lock, condition_variable& condition) {
    if (kind == action::lock) lock.lock();
    if (kind == action::try_lock) log_.push_back(lock.try_lock() ? 1 : 0);
    if (kind == action::unlock) lock.unlock();
    if (kind == action::condition_wait) condition.wait(lock);
    if (kind == action::signal_one) condition.notify_one();
    if (kind == action::signal_all) condition.notify_all();
  }

  static bool compare_exchange(const operation& op, atomic<int>& target, int& expected) {
    return op.kind == action::strong_cas
               ? target.compare_exchange_strong(expected, op.operand, op.order, op.failure_order)
               : target.compare_exchange_weak(expected, op.operand, op.order, op.failure_order);
  }

  shared_objects& shared_;
  bool is_stretched_;
  std::array<std::unique_lock<mutex>, mutex_count> locks_;
  std::vector<int> log_;
};

inline void run_through_seam(const program& subject, bool with_diaries = false,
                             bool is_stretched = false) {
  shared_objects shared;
  for (const phase& scripts : subject.phases) {
    const auto run = [&](int index) {
      const auto diary = with_diaries ? std::make_unique<cell<int>>() : nullptr;
      seam_thread(shared, is_stretched).run(scripts[index], diary.get());
    };
    // Only in unmodified code can the model's own thread fail spuriously while it is alone.
    if (scripts.size() == 1 && !with_diaries) {
      run(0);
      continue;
    }
    if (!scripts.empty()) parallel_n(static_cast<int>(scripts.size()), run);
  }
  std::array<int, location_count> final_values{};
  for (int i = 0; i < location_count; ++i) final_values[i] = shared.locations[i].load_plain();
  observe(log_text(final_values));
}

inline result explore_through_seam(const program& subject, const search_options& search = {}) {
  const auto body = [&] {
    run_through_seam(subject);
    // Guards may skip all that the threads do, and the search would then be called vacuous.
    parallel([] { [[maybe_unused]] const cell<int> used; });
  };
  return explore(body, {.spurious = subject.spurious, .memory_model = "rc11"}, search);
}

}  // namespace fencepost::oracle
