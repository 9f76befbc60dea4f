// Clocks and sleeps. Time is simulated, and each thread has its own.
#include "instrumented/system/clock.hpp"

#include <sys/time.h>

#include <algorithm>
#include <cstdint>

#include "instrumented/system/call.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::int64_t one_second = 1'000'000'000;
// Every clock starts here, since programs take a time of zero for "never".
constexpr std::int64_t clock_origin = 1'000'000 * one_second;
constexpr std::int64_t most_seconds = std::int64_t{1} << 30;

std::int64_t nanoseconds_in(const timespec& span) {
  return std::clamp<std::int64_t>(span.tv_sec, 0, most_seconds) * one_second + span.tv_nsec;
}

int get_time(clockid_t /*clock*/, timespec* out) {
  const std::int64_t now = read_clock();
  writes(out, sizeof *out);
  *out = {now / one_second, now % one_second};
  return 0;
}

int get_time_of_day(timeval* out) {
  const std::int64_t now = read_clock();
  writes(out, sizeof *out);
  *out = {now / one_second, now % one_second / 1000};
  return 0;
}

time_t get_seconds(time_t* out) {
  const time_t now = read_clock() / one_second;
  if (out == nullptr) return now;
  writes(out, sizeof *out);
  *out = now;
  return now;
}

int get_time_in_base(timespec* out, int base) {
  get_time(CLOCK_REALTIME, out);
  return base;
}

clock_t get_processor_time() {
  return (read_clock() - clock_origin) / (one_second / CLOCKS_PER_SEC);
}

int sleep_for(const timespec* span) {
  if (!is_valid(span)) return fail_with(EINVAL);
  pass_for(*span);
  return 0;
}

int sleep_on_clock(clockid_t /*clock*/, int flags, const timespec* given) {
  if (!is_valid(given)) return EINVAL;
  ((flags & TIMER_ABSTIME) != 0 ? pass_until : pass_for)(*given);
  return 0;
}

template <std::int64_t Unit>
int sleep_in_units(unsigned count) {
  this_run().time() += count * Unit;
  return 0;
}

}  // namespace

// A thread may be held up between two readings for as long as you like, as often as .spurious
// allows.
std::int64_t read_clock() {
  exact::execution& run = this_execution();
  if (this_thread().loops.read_clock() != 0 && this_run().context().model.spurious != 0 &&
      run.unjoined() != 0 && run.happens_spuriously(exact::operation::held_up, caller())) {
    this_run().time() += clock_leap;
  }
  return clock_origin + this_run().time();
}

bool is_valid(const timespec* time) {
  reads(time, sizeof *time);
  return time->tv_nsec >= 0 && time->tv_nsec < one_second;
}

int time_out_at(const timespec* deadline) {
  if (!is_valid(deadline)) return EINVAL;
  pass_until(*deadline);
  return ETIMEDOUT;
}

void pass_for(const timespec& span) { this_run().time() += nanoseconds_in(span); }

void pass_until(const timespec& deadline) {
  std::int64_t& now = this_run().time();
  now = std::max(now, nanoseconds_in(deadline) - clock_origin);
}

FENCEPOST_REPLACE(clock_gettime, &get_time);
FENCEPOST_REPLACE(gettimeofday, &get_time_of_day);
FENCEPOST_REPLACE(time, &get_seconds);
FENCEPOST_REPLACE(timespec_get, &get_time_in_base);
FENCEPOST_REPLACE(clock, &get_processor_time);
FENCEPOST_REPLACE(nanosleep, &sleep_for);
FENCEPOST_REPLACE(clock_nanosleep, &sleep_on_clock);
FENCEPOST_REPLACE(usleep, &sleep_in_units<1000>);
FENCEPOST_REPLACE(sleep, &sleep_in_units<one_second>);

}  // namespace fencepost::detail::instrumented
