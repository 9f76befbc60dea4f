// Starts targets, and runs programs as a user would.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace inspect_test {

using arguments = std::vector<std::string>;

struct finished {
  int status;
  std::string out;
  std::string err;
};

inline pid_t start(arguments words, std::array<int, 3> streams) {
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const pid_t pid = fork();
  if (pid < 0) throw std::runtime_error("cannot fork");
  if (pid != 0) return pid;
  for (int stream = 0; stream < 3; ++stream) dup2(streams[stream], stream);
  execvp(argv[0], argv.data());
  _exit(127);
}

inline std::string take_contents(int file) {
  std::string text(lseek(file, 0, SEEK_END), '\0');
  text.resize(pread(file, text.data(), text.size(), 0));
  close(file);
  return text;
}

inline finished run(const arguments& words) {
  const int out = memfd_create("out", MFD_CLOEXEC);
  const int err = memfd_create("err", MFD_CLOEXEC);
  int status = 0;
  waitpid(start(words, {STDIN_FILENO, out, err}), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, take_contents(out), take_contents(err)};
}

inline finished inspect(arguments words) {
  words.insert(words.begin(), INSPECT_PROGRAMS "/fencepost-inspect");
  return run(words);
}

inline std::string target_program(const std::string& form = "pie") {
  return INSPECT_PROGRAMS "/inspect_target_" + form;
}

// Its first line says that it is ready.
class target_process {
 public:
  explicit target_process(const arguments& words) {
    std::array<int, 2> input{};
    std::array<int, 2> output{};
    if (pipe2(input.data(), O_CLOEXEC) != 0 || pipe2(output.data(), O_CLOEXEC) != 0) {
      throw std::runtime_error("cannot make a pipe");
    }
    pid_ = start(words, {input[0], output[1], STDERR_FILENO});
    input_ = input[1];
    close(input[0]);
    close(output[1]);
    char first = 0;
    const bool ready = read(output[0], &first, 1) == 1;
    close(output[0]);
    if (!ready) throw std::runtime_error(words[0] + " did not start");
  }
  target_process(const target_process&) = delete;
  target_process& operator=(const target_process&) = delete;

  ~target_process() {
    end();
    close(input_);
    waitpid(pid_, nullptr, 0);
  }

  std::string id() const { return std::to_string(pid_); }

  void stop() const { change_state(SIGSTOP, WSTOPPED); }
  void resume() const { change_state(SIGCONT, WCONTINUED); }

  // Leaves a zombie, so that no other process can take the number.
  void end() const { change_state(SIGKILL, WEXITED); }

 private:
  void change_state(int signal, int awaited) const {
    kill(pid_, signal);
    siginfo_t ignored;
    waitid(P_PID, pid_, &ignored, awaited | WNOWAIT);
  }

  pid_t pid_;
  int input_;
};

class scratch_directory {
 public:
  scratch_directory() : path_(std::filesystem::temp_directory_path() / "inspect test XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  scratch_directory(const scratch_directory&) = delete;
  scratch_directory& operator=(const scratch_directory&) = delete;
  ~scratch_directory() { std::filesystem::remove_all(path_); }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// The target has ended by the time this returns.
inline std::string make_core(const arguments& words, const std::string& path) {
  const target_process target(words);
  const finished gdb =
      run({"gdb", "-nx", "-batch", "-readnever", "-iex", "set debuginfod enabled off", "-p",
           target.id(), "-ex", "gcore " + path});
  if (!std::filesystem::exists(path)) throw std::runtime_error("gdb made no core: " + gdb.err);
  return path;
}

}  // namespace inspect_test
