// Names that only a search of all memory needs.
#include <atomic>
#include <mutex>
#include <thread>

#include <fencepost/model.hpp>

#include "relaxed.hpp"

extern "C" void pass_message_in_c();

namespace {

using fencepost::parallel;

struct account {
  std::mutex lock;
  long balance = 0;
};

thread_local int scratch[2];

void deposit(account& into) { into.balance += 1; }

}  // namespace

// shows: race on message#1.words[2]
// shows: store office.inbox[1] = &message#1
FENCEPOST_MODEL(unmodified, c_program) { pass_message_in_c(); }

// shows: race on bank->balance
// shows: in deposit, called from :
// hides: tolerate
FENCEPOST_MODEL(unmodified, raw_pointer_and_threads) {
  auto* bank = new account;
  std::thread one([bank] { deposit(*bank); });
  std::thread other([bank] { deposit(*bank); });
  one.join();
  other.join();
}

// shows: needs accounts[0].lock
// shows: needs accounts[1].lock
FENCEPOST_MODEL(unmodified, mutexes) {
  account accounts[2];
  fencepost::parallel_n(2, [&](int self) {
    const std::lock_guard from(accounts[self].lock);
    const std::lock_guard to(accounts[1 - self].lock);
  });
}

// shows: store lent = &scratch@T1[1]
// shows: scratch@T1[1] (thread 2
FENCEPOST_MODEL(unmodified, thread_local_that_has_ended) {
  std::atomic<int*> lent{nullptr};
  parallel([&] { lent.store(&scratch[1], std::memory_order_release); },
           [&] {
             if (int* borrowed = lent.load(std::memory_order_acquire)) *borrowed = 1;
           });
}

// shows: --tolerate-races-in
FENCEPOST_MODEL(unmodified, optimistic_read) {
  std::atomic<int> version{0};
  int value = 0;
  parallel(
      [&] {
        const int before = version.load(std::memory_order_acquire);
        const int copy = value;
        if (version.load(relaxed) == before && before == 2) fencepost::check(copy == 1);
      },
      [&] {
        version.store(1, relaxed);
        value = 1;
        version.store(2, std::memory_order_release);
      });
}
