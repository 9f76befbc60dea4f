// Sends the calling thread a signal each time that it has run for a while.
#pragma once

#include <chrono>
#include <ctime>

namespace fencepost::detail::platform {

class cpu_timer {
 public:
  // Throws std::system_error.
  cpu_timer(int signal, std::chrono::milliseconds period);
  cpu_timer(const cpu_timer&) = delete;
  cpu_timer& operator=(const cpu_timer&) = delete;
  ~cpu_timer();

 private:
  timer_t timer_{};
};

}  // namespace fencepost::detail::platform
