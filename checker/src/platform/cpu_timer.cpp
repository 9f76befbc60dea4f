#include "platform/cpu_timer.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace fencepost::detail::platform {

cpu_timer::cpu_timer(int signal, std::chrono::milliseconds period) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event._sigev_un._tid = gettid();  // glibc has no other name for it before 2.41
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a timer");
  }
  const timespec span{period.count() / 1000, period.count() % 1000 * 1'000'000};
  const itimerspec repeating{span, span};
  timer_settime(timer_, 0, &repeating, nullptr);
}

cpu_timer::~cpu_timer() { timer_delete(timer_); }

}  // namespace fencepost::detail::platform
