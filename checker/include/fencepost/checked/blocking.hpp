// mutex, condition_variable, clock and spin_until in a checked build. Include <fencepost/sync.hpp>
// instead. Outside a model they serve one thread: locks do nothing and waits return at once.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <type_traits>

#include <fencepost/checked/runtime.hpp>
#include <fencepost/sync/common.hpp>

namespace fencepost::detail {

// The location behind a mutex or a condition variable, whose lifetime is checked like an atomic's.
template <value_kind Kind>
class blocking_object {
 public:
  [[gnu::always_inline]] constexpr blocking_object() noexcept {
    if (!std::is_constant_evaluated()) note(plain_kind::construct, this_place());
  }
  blocking_object(const blocking_object&) = delete;
  blocking_object& operator=(const blocking_object&) = delete;
  [[gnu::always_inline]] ~blocking_object() { note(plain_kind::destroy, this_place()); }

 private:
  void note(plain_kind kind, place where) noexcept {
    if (active != nullptr)
      active->access({&state_, 0, kind, object_kind::atomic, {Kind, 8}, where});
  }

  std::uint64_t state_ = 0;
};

}  // namespace fencepost::detail

namespace fencepost::inline checked {

// Each thread has its own, and only a timeout advances it.
struct clock {
  using duration = std::chrono::nanoseconds;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<clock>;
  static constexpr bool is_steady = true;

  static time_point now() noexcept {
    if (detail::active != nullptr) return time_point(duration(detail::active->time()));
    return time_point(std::chrono::steady_clock::now().time_since_epoch());
  }
};

// These pass code addresses, so that a trace can look past std::lock_guard to its user.
class mutex {
 public:
  [[gnu::always_inline]] void lock() {
    if (detail::active != nullptr) detail::active->lock(this, detail::this_place());
  }
  [[gnu::always_inline]] bool try_lock() {
    return detail::active == nullptr || detail::active->try_lock(this, detail::this_place());
  }
  [[gnu::always_inline]] void unlock() {
    if (detail::active != nullptr) detail::active->unlock(this, detail::this_place());
  }

 private:
  detail::blocking_object<detail::value_kind::mutex> location_;
};

class condition_variable {
  using lock_type = std::unique_lock<mutex>;

 public:
  void notify_one(detail::place where = {}) noexcept {
    if (detail::active != nullptr) detail::active->signal(this, false, where);
  }
  void notify_all(detail::place where = {}) noexcept {
    if (detail::active != nullptr) detail::active->signal(this, true, where);
  }

  void wait(lock_type& lock, detail::place where = {}) {
    if (detail::active == nullptr) return;
    detail::active->wait_for_signal(this, lock.mutex(), false, where);
  }

  template <std::predicate Predicate>
  void wait(lock_type& lock, Predicate done, detail::place where = {}) {
    while (!done()) wait(lock, where);
  }

  template <class Clock, class Duration>
  std::cv_status wait_until(lock_type& lock, std::chrono::time_point<Clock, Duration> deadline,
                            detail::place where = {}) {
    detail::runtime* engine = detail::active;
    if (engine == nullptr) return std::cv_status::timeout;
    if (!engine->wait_for_signal(this, lock.mutex(), true, where)) {
      return std::cv_status::no_timeout;
    }
    if constexpr (std::is_same_v<Clock, clock>) {
      const auto reached = std::chrono::ceil<clock::duration>(deadline.time_since_epoch());
      engine->time() = std::max<std::int64_t>(engine->time(), reached.count());
    }
    return std::cv_status::timeout;
  }

  template <class Clock, class Duration, std::predicate Predicate>
  bool wait_until(lock_type& lock, std::chrono::time_point<Clock, Duration> deadline,
                  Predicate done, detail::place where = {}) {
    while (!done()) {
      if (wait_until(lock, deadline, where) == std::cv_status::timeout) return done();
    }
    return true;
  }

  template <class Rep, class Period>
  std::cv_status wait_for(lock_type& lock, std::chrono::duration<Rep, Period> delay,
                          detail::place where = {}) {
    return wait_until(lock, clock::now() + delay, where);
  }

  template <class Rep, class Period, std::predicate Predicate>
  bool wait_for(lock_type& lock, std::chrono::duration<Rep, Period> delay, Predicate done,
                detail::place where = {}) {
    return wait_until(lock, clock::now() + delay, done, where);
  }

 private:
  detail::blocking_object<detail::value_kind::condition> location_;
};

template <class Predicate>
void spin_until(Predicate&& done, detail::place where = {}) {
  detail::runtime* engine = detail::active;
  if (engine == nullptr) {
    for (detail::backoff delay; !done();) delay.pause();
    return;
  }
  for (;;) {
    const std::uint64_t mark = engine->begin_attempt();
    if (done()) return;
    engine->attempt_failed(mark, where);
  }
}

}  // namespace fencepost::inline checked
