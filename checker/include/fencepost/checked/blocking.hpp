// mutex, condition_variable, clock and spin_until in a checked build. Include <fencepost/sync.hpp>
// instead. Outside a model they serve one thread: locks do nothing and waits return at once.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <type_traits>

#include <fencepost/checked/calls.hpp>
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
    calls::fencepost_seam_access(&state_, 0, {kind, object_kind::atomic, {Kind, 8}}, where);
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
    if (detail::calls::fencepost_seam_in_model()) {
      return time_point(duration(detail::calls::fencepost_seam_time(0)));
    }
    return time_point(std::chrono::steady_clock::now().time_since_epoch());
  }
};

// These pass code addresses, so that a trace can look past std::lock_guard to its user.
class mutex {
 public:
  [[gnu::always_inline]] void lock() {
    detail::calls::fencepost_seam_lock(this, false, detail::this_place());
  }
  [[gnu::always_inline]] bool try_lock() {
    return detail::calls::fencepost_seam_lock(this, true, detail::this_place());
  }
  [[gnu::always_inline]] void unlock() {
    detail::calls::fencepost_seam_unlock(this, detail::this_place());
  }

 private:
  detail::blocking_object<detail::value_kind::mutex> location_;
};

class condition_variable {
  using lock_type = std::unique_lock<mutex>;

 public:
  void notify_one(detail::place where = {}) noexcept {
    detail::calls::fencepost_seam_signal(this, false, where);
  }
  void notify_all(detail::place where = {}) noexcept {
    detail::calls::fencepost_seam_signal(this, true, where);
  }

  void wait(lock_type& lock, detail::place where = {}) {
    detail::calls::fencepost_seam_wait(this, lock.mutex(), false, where);
  }

  template <std::predicate Predicate>
  void wait(lock_type& lock, Predicate done, detail::place where = {}) {
    while (!done()) wait(lock, where);
  }

  template <class Clock, class Duration>
  std::cv_status wait_until(lock_type& lock, std::chrono::time_point<Clock, Duration> deadline,
                            detail::place where = {}) {
    if (!detail::calls::fencepost_seam_in_model()) return std::cv_status::timeout;
    if (!detail::calls::fencepost_seam_wait(this, lock.mutex(), true, where)) {
      return std::cv_status::no_timeout;
    }
    if constexpr (std::is_same_v<Clock, clock>) {
      const auto reached = std::chrono::ceil<clock::duration>(deadline.time_since_epoch());
      detail::calls::fencepost_seam_time(reached.count());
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
  if (!detail::calls::fencepost_seam_in_model()) {
    for (detail::backoff delay; !done();) delay.pause();
    return;
  }
  for (;;) {
    const std::uint64_t mark = detail::calls::fencepost_seam_begin_attempt();
    if (done()) return;
    detail::calls::fencepost_seam_attempt_failed(mark, where);
  }
}

}  // namespace fencepost::inline checked
