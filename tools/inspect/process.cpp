// Reads a running process through /proc, and writes to a stopped one.
#include <sys/uio.h>

#include <atomic>
#include <filesystem>
#include <optional>
#include <thread>
#include <vector>

#include "files.hpp"
#include "modules.hpp"
#include "reader/table.hpp"
#include "target.hpp"
#include "threads.hpp"

namespace fencepost::inspect {
namespace {

// Any thread has one, though /proc lists only those of main threads.
std::string directory_of(pid_t thread) { return "/proc/" + std::to_string(thread); }

// A stop signal takes effect in each thread only when that thread next runs, so this gives it time.
void require_stopped(pid_t pid) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 250ms;
  while (const std::optional<pid_t> thread = running_thread(pid)) {
    if (std::chrono::steady_clock::now() >= deadline) {
      throw inspect_error("it is running (thread " + std::to_string(*thread) +
                          " is not stopped), and a mark can be set only in a stopped process: "
                          "stop it with SIGSTOP or a debugger, or add --pause");
    }
    std::this_thread::sleep_for(2ms);
  }
}

// The open file stays with this process's address space, even if another takes its number.
class process_memory final : public memory_source {
 public:
  process_memory(pid_t pid, pid_t live_thread, std::chrono::duration<double> patience)
      : pid_(pid), patience_(patience), file_(directory_of(live_thread) + "/mem") {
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

  void pause() {
    if (const int error = paused_.hold(pid_); error != 0) {
      throw_errno("cannot pause it, perhaps because a debugger holds it", error);
    }
  }

  // Keeps a SIGCONT from restarting it between a read and a write. That fails if a debugger holds
  // it, and then no signal can restart it either.
  void keep_stopped() { paused_.hold(pid_); }

  bool read(std::uint64_t address, std::span<std::byte> into) override {
    // Keeps the kernel's loads in the order of the calls, on processors that reorder loads.
    std::atomic_thread_fence(std::memory_order_acquire);
    const ssize_t count = pread(file_.get(), into.data(), into.size(), static_cast<off_t>(address));
    if (count == 0 && !into.empty()) throw inspect_error("it has ended");
    return count == static_cast<ssize_t>(into.size());
  }

  // Not through /proc, which would write even to pages that the process itself may not.
  void write(std::uint64_t address, std::span<const std::byte> bytes) override {
    require_stopped(pid_);
    const std::vector<pid_t> threads = live_threads(pid_);
    if (threads.empty()) throw inspect_error("it has ended");
    const iovec from{const_cast<std::byte*>(bytes.data()), bytes.size()};
    const iovec to{reinterpret_cast<void*>(address), bytes.size()};
    if (process_vm_writev(threads.front(), &from, 1, &to, 1, 0) != std::ssize(bytes)) {
      const int error = errno;
      throw_errno("cannot write to its memory at " + hex(address), error);
    }
  }

  bool let_run() override {
    const auto now = std::chrono::steady_clock::now();
    if (!waiting_since_) waiting_since_ = now;
    if (now - *waiting_since_ >= patience_) return false;
    const bool was_paused = paused_.holds_any();
    paused_.release();
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    if (was_paused) pause();
    return true;
  }

 private:
  pid_t pid_;
  std::chrono::duration<double> patience_;
  std::optional<std::chrono::steady_clock::time_point> waiting_since_;
  paused_threads paused_;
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

target open_through(pid_t pid, pid_t thread, const process_options& options) {
  auto memory = std::make_unique<process_memory>(pid, thread, options.patience);
  module_list modules(open_mapped_file);
  if (const int code = dwfl_linux_proc_report(modules.get(), thread); code != 0) {
    throw_errno("cannot list its executable and libraries", code > 0 ? code : ENOEXEC);
  }
  std::string directory = directory_of(thread);
  const std::optional<std::uint64_t> anchor = modules.find_anchor(*memory, &directory);
  if (!anchor) {
    memory->load<char>(0);  // Throws if the reason is that the process has ended.
    throw inspect_error(
        "it exports no table: neither its executable nor a library has the symbol "
        "fencepost_inspection (a stripped executable must be linked with "
        "-Wl,--export-dynamic-symbol=fencepost_inspection)");
  }
  if (options.pause) {
    memory->pause();
  } else if (options.will_write) {
    require_stopped(pid);
    memory->keep_stopped();
  }
  return {std::move(memory), *anchor};
}

}  // namespace

// /proc shows nothing of the address space through a thread that has exited, the main one included.
target open_process(pid_t pid, const process_options& options) {
  constexpr int most_attempts = 100;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const std::vector<pid_t> threads = live_threads(pid);
    // With no thread to go through, the attempt finds the reason.
    if (threads.empty()) return open_through(pid, pid, options);
    try {
      return open_through(pid, threads.front(), options);
    } catch (const inspect_error&) {
      if (is_alive(pid, threads.front())) throw;
    }
  }
  throw inspect_error("each of its threads exited before it could be read");
}

}  // namespace fencepost::inspect
