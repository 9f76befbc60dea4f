// A process's threads: which of them are alive, whether they are stopped, and stopping them.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

namespace fencepost::inspect {

// A thread is alive while it has an address space. The main thread may exit before the others.
bool is_alive(pid_t process, pid_t thread);

// Oldest first. There are none if the process has ended, is missing, or is a kernel thread.
std::vector<pid_t> live_threads(pid_t process);

// A thread that neither a signal nor a tracer has stopped, if there is one.
std::optional<pid_t> running_thread(pid_t process);

// Holds threads with ptrace, and then lets each go on as it was: running, or stopped by a signal.
class paused_threads {
 public:
  paused_threads() = default;
  paused_threads(const paused_threads&) = delete;
  paused_threads& operator=(const paused_threads&) = delete;
  ~paused_threads() { release(); }

  // Stops every thread, and any that start meanwhile. Returns 0, or the errno of the first thread
  // that could not be stopped, and then holds none.
  int hold(pid_t process);
  void release();
  bool holds_any() const { return !signals_.empty(); }

 private:
  int stop(pid_t process, pid_t thread);

  std::map<pid_t, long> signals_;  // for each held thread, the signal to pass on, or 0
};

}  // namespace fencepost::inspect
