#include "platform/parked_thread.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <utility>

#include "platform/thread_pointer.hpp"

namespace fencepost::detail::platform {
namespace {

struct parking {
  parked_thread thread;
  sem_t ready;
};

void* park(void* argument) {
  auto& self = *static_cast<parking*>(argument);
  self.thread = {get_thread_pointer(), loaded_objects()};
  sem_post(&self.ready);
  // With no library call, since the storage that one would use now belongs to a fiber.
  for (;;) {
    long number = SYS_pause;
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
  }
}

}  // namespace

parked_thread park_thread(std::span<std::byte> stack) {
  parking started{};
  sem_init(&started.ready, 0, 0);
  sigset_t all{};
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.size());
  pthread_attr_setsigmask_np(&attributes, &all);
  pthread_t handle{};
  const int error = pthread_create(&handle, &attributes, park, &started);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
  while (sem_wait(&started.ready) != 0) continue;
  return std::move(started.thread);
}

void forget_exceptions() {
  std::fill_n(reinterpret_cast<void**>(abi::__cxa_get_globals()), 2, nullptr);
}

}  // namespace fencepost::detail::platform
