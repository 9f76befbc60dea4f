// Reads a running process through /proc.
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <atomic>
#include <filesystem>
#include <optional>
#include <thread>
#include <vector>

#include "files.hpp"
#include "modules.hpp"
#include "target.hpp"

namespace fencepost::inspect {
namespace {

std::string directory_of(pid_t pid) { return "/proc/" + std::to_string(pid); }

// Stops a process's threads. One that starts meanwhile runs on, which the guards allow for.
class paused_threads {
 public:
  explicit paused_threads(pid_t pid) {
    if (!stop(pid)) throw_errno("cannot pause it, perhaps because a debugger holds it");
    std::error_code ended;
    for (std::filesystem::directory_iterator task(directory_of(pid) + "/task", ended), end;
         task != end; task.increment(ended)) {
      const pid_t thread = std::stoi(task->path().filename());
      if (thread != pid) stop(thread);
    }
  }
  paused_threads(const paused_threads&) = delete;
  paused_threads& operator=(const paused_threads&) = delete;

  ~paused_threads() {
    for (const auto& [thread, signal] : stopped_) ptrace(PTRACE_DETACH, thread, nullptr, signal);
  }

 private:
  bool stop(pid_t thread) {
    int status = 0;
    if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0 ||
        ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) != 0 ||
        waitpid(thread, &status, __WALL) != thread) {
      return false;
    }
    // A signal of the thread's own may have stopped it first, and must still be delivered.
    const bool own_signal = WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_STOP;
    stopped_.emplace_back(thread, own_signal ? WSTOPSIG(status) : 0);
    return true;
  }

  std::vector<std::pair<pid_t, long>> stopped_;
};

// The open file stays with this process's address space, even if another takes its number.
class process_memory final : public memory_source {
 public:
  process_memory(pid_t pid, std::chrono::duration<double> patience)
      : pid_(pid), patience_(patience), file_(directory_of(pid) + "/mem") {
    if (file_.is_open()) return;
    if (errno == ENOENT) throw inspect_error("there is no such process");
    if (errno == ESRCH) throw inspect_error("it has ended, or is a kernel thread");
    if (errno == EACCES || errno == EPERM) {
      throw inspect_error(
          "permission denied: reading its memory takes the right to trace it (the same user, as "
          "kernel.yama.ptrace_scope allows, or CAP_SYS_PTRACE)");
    }
    throw_errno("cannot open its memory");
  }

  void pause() { paused_.emplace(pid_); }

  bool read(std::uint64_t address, std::span<std::byte> into) override {
    // Keeps the kernel's loads in the order of the calls, on processors that reorder loads.
    std::atomic_thread_fence(std::memory_order_acquire);
    const ssize_t count = pread(file_.get(), into.data(), into.size(), static_cast<off_t>(address));
    if (count == 0 && !into.empty()) throw inspect_error("it has ended");
    return count == static_cast<ssize_t>(into.size());
  }

  bool let_run() override {
    const auto now = std::chrono::steady_clock::now();
    if (!waiting_since_) waiting_since_ = now;
    if (now - *waiting_since_ >= patience_) return false;
    const bool was_paused = paused_.has_value();
    paused_.reset();
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    if (was_paused) pause();
    return true;
  }

 private:
  pid_t pid_;
  std::chrono::duration<double> patience_;
  std::optional<std::chrono::steady_clock::time_point> waiting_since_;
  std::optional<paused_threads> paused_;
  input_file file_;
};

// Goes through /proc, which reaches into a container, and to an executable that has been replaced.
int open_mapped_file(Dwfl_Module*, void** process_directory, const char* name, Dwarf_Addr, char**,
                     Elf**) {
  const std::string& directory = *static_cast<const std::string*>(*process_directory);
  std::error_code failed;
  const bool is_executable = std::filesystem::read_symlink(directory + "/exe", failed) == name;
  const std::string path = is_executable ? directory + "/exe" : directory + "/root" + name;
  // Opening a mapped device could have an effect.
  return std::filesystem::is_regular_file(path, failed) ? input_file(path).release() : -1;
}

}  // namespace

target open_process(pid_t pid, const process_options& options) {
  auto memory = std::make_unique<process_memory>(pid, options.patience);
  module_list modules(open_mapped_file);
  if (const int code = dwfl_linux_proc_report(modules.get(), pid); code != 0) {
    throw_errno("cannot list its executable and libraries", code > 0 ? code : ENOEXEC);
  }
  std::string directory = directory_of(pid);
  const std::optional<std::uint64_t> anchor = modules.find_anchor(*memory, &directory);
  if (!anchor) {
    memory->load<char>(0);  // Throws if the reason is that the process has ended.
    throw inspect_error(
        "it exports no table: neither its executable nor a library has the symbol "
        "fencepost_inspection (a stripped executable must be linked with "
        "-Wl,--export-dynamic-symbol=fencepost_inspection)");
  }
  if (options.pause) memory->pause();
  return {std::move(memory), *anchor};
}

}  // namespace fencepost::inspect
