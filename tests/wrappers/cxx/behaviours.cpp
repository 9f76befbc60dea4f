// In C++11. Each thing that a main may do is chosen by the argument of -c.
#include <fcntl.h>
#include <signal.h>
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>

namespace {

std::atomic<int> count{0};
int plain = 0;
int times_run = 0;
int times_constructed = 0;
std::mutex never_unlocked;

struct global {
  global() {
    ++times_constructed;
    if (std::getenv("EARLY_THREAD") != nullptr) std::thread([] {}).join();
  }
  ~global() {
    if (!worker.joinable()) return;
    ++plain;
    worker.join();
  }
  std::thread worker;
} object;

void add_on_two_threads(int times, bool atomically) {
  const auto add = [=] {
    for (int i = 0; i < times; ++i) atomically ? void(++count) : count.store(count + 1);
  };
  std::thread other(add);
  add();
  other.join();
}

void use_the_c_library() {
  sigset_t set;
  sigfillset(&set);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  sigemptyset(&set);
  pthread_sigmask(SIG_BLOCK, nullptr, &set);
  assert(sigismember(&set, SIGUSR1));
  signal(SIGPIPE, SIG_IGN);
  alarm(1);
  assert(open("/sys/devices/system/cpu/online", O_RDONLY) == -1 && access("/", F_OK) == 0);
  setvbuf(stdout, nullptr, _IONBF, 0);
  assert(std::rand() == 1804289383 && drand48() < 1);
  char* text = nullptr;
  assert(asprintf(&text, "%d %.1f", 4, 0.5) == 5);
  text = static_cast<char*>(reallocarray(text, 8, 8));
  assert(std::strcmp(text, "4 0.5") == 0);
  std::free(text);
  flockfile(stdout);
  flockfile(stdout);
  funlockfile(stdout);
  funlockfile(stdout);
}

}  // namespace

int main(int argc, char** argv, char** environment) {
  assert(++times_run == 1 && times_constructed == 1 && environment[0] != nullptr);
  std::string chosen;
  for (int option = 0; (option = getopt(argc, argv, "c:")) != -1;) chosen = optarg;
  assert(optind == argc && argv[0][0] != '!');
  argv[0][0] = '!';

  if (chosen == "alone") return std::puts("on one thread") < 0;
  if (chosen == "alone_weak_cas") {
    int expected = 0;
    return !count.compare_exchange_weak(expected, 1);
  }
  if (chosen == "library") use_the_c_library();
  // The model's process always has this number.
  if (chosen == "file_if_real" && getpid() == 1000) return 0;
  if (chosen.find("file") == 0) std::fclose(std::fopen("/dev/null", "r"));
  if (chosen == "file_and_c11_thread") {
    thrd_t thread;
    thrd_create(
        &thread, [](void*) { return 0; }, nullptr);
    return thrd_join(thread, nullptr);
  }

  add_on_two_threads(chosen == "long" ? 500 : 1, chosen.find("lost") != 0);
  std::printf("count is %d\n", count.load());
  std::cout << "and that is all" << std::endl;
  if (chosen == "lost_exit" && count != 2) std::exit(5);
  if (chosen == "destructor") object.worker = std::thread([] { ++plain; });
  if (chosen == "exit" || chosen == "left_waiting" || chosen == "deadlock") {
    never_unlocked.lock();
    std::thread waiter([] { never_unlocked.lock(); });
    if (chosen == "exit") std::exit(0);
    chosen == "deadlock" ? waiter.join() : waiter.detach();
  }
  return count >= 2 ? 0 : 4;
}
