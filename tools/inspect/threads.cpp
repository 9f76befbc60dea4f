#include "threads.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <sstream>
#include <string>
#include <thread>

#include "files.hpp"

namespace fencepost::inspect {
namespace {

std::string tasks_of(pid_t process) { return "/proc/" + std::to_string(process) + "/task"; }

// The state letter of proc_pid_stat(5), or nothing unless the thread is alive.
std::optional<char> state_of(pid_t process, pid_t thread) {
  const input_file file(tasks_of(process) + "/" + std::to_string(thread) + "/stat");
  std::string line(1024, '\0');
  line.resize(std::max<ssize_t>(read(file.get(), line.data(), line.size()), 0));
  // The second field is the thread's name, in parentheses, and may hold any character.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  constexpr int state_field = 3;
  constexpr int virtual_size_field = 23;
  char state = 0;
  fields >> state;
  std::string skipped;
  for (int field = state_field + 1; field < virtual_size_field; ++field) fields >> skipped;
  std::uint64_t virtual_size = 0;
  fields >> virtual_size;
  return virtual_size != 0 ? std::optional(state) : std::nullopt;
}

std::vector<pid_t> listed_threads(pid_t process) {
  std::vector<pid_t> threads;
  std::error_code ended;
  for (std::filesystem::directory_iterator task(tasks_of(process), ended), end; task != end;
       task.increment(ended)) {
    threads.push_back(std::stoi(task->path().filename()));
  }
  return threads;
}

}  // namespace

bool is_alive(pid_t process, pid_t thread) { return state_of(process, thread).has_value(); }

std::vector<pid_t> live_threads(pid_t process) {
  std::vector<pid_t> threads = listed_threads(process);
  std::erase_if(threads, [&](pid_t thread) { return !is_alive(process, thread); });
  return threads;
}

std::optional<pid_t> running_thread(pid_t process) {
  const std::vector<pid_t> before = listed_threads(process);
  for (const pid_t thread : before) {
    const std::optional<char> state = state_of(process, thread);
    if (state && state != 'T' && state != 't') return thread;
  }
  // One of them may have started another before it stopped.
  for (const pid_t thread : listed_threads(process)) {
    if (std::find(before.begin(), before.end(), thread) == before.end()) return thread;
  }
  return std::nullopt;
}

int paused_threads::hold(pid_t process) {
  for (bool found_one = true; found_one;) {
    found_one = false;
    for (const pid_t thread : live_threads(process)) {
      if (signals_.contains(thread)) continue;
      found_one = true;
      if (const int error = stop(process, thread); error != 0 && is_alive(process, thread)) {
        release();
        return error;
      }
    }
  }
  return 0;
}

void paused_threads::release() {
  for (const auto& [thread, signal] : signals_) ptrace(PTRACE_DETACH, thread, nullptr, signal);
  signals_.clear();
}

int paused_threads::stop(pid_t process, pid_t thread) {
  if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0 ||
      ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) != 0) {
    return errno;
  }
  // It polls, because a main thread that exits now is not reported until all the others have.
  int status = 0;
  pid_t changed = 0;
  while ((changed = waitpid(thread, &status, __WALL | WNOHANG)) == 0 && is_alive(process, thread)) {
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  if (changed != thread || !WIFSTOPPED(status)) return ESRCH;
  // A signal of the thread's own may have stopped it first, and must still be delivered.
  signals_[thread] = status >> 16 != PTRACE_EVENT_STOP ? WSTOPSIG(status) : 0;
  return 0;
}

}  // namespace fencepost::inspect
