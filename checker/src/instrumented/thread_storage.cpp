#include "instrumented/thread_storage.hpp"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <cxxabi.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "instrumented/loaded_objects.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::size_t second_stack_size = std::size_t{256} << 10;
// Holds the thread's storage, which limits a program's thread_locals to about this much.
constexpr std::size_t parked_stack_size = std::size_t{16} << 20;

const bool can_write_base = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;

// A fork keeps its memory, which is all that a fiber borrows.
struct parked_thread {
  thread_storage storage;
  sem_t ready;
};

void* park(void* argument) {
  auto& self = *static_cast<parked_thread*>(argument);
  self.storage.thread_pointer = get_thread_pointer();
  for_each_users_object([&](const dl_phdr_info& object) {
    for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      if (segment.p_type != PT_TLS || object.dlpi_tls_data == nullptr) continue;
      const auto* image = reinterpret_cast<const std::byte*>(object.dlpi_addr + segment.p_vaddr);
      self.storage.blocks.push_back({static_cast<std::byte*>(object.dlpi_tls_data),
                                     {image, segment.p_filesz},
                                     segment.p_memsz});
    }
  });
  sem_post(&self.ready);
  // With no library call, since the storage that one would use now belongs to a fiber.
  for (;;) {
    long number = SYS_pause;
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
  }
}

void start(parked_thread& thread, int lane) {
  const std::span<std::byte> spare =
      model_memory::map_spare(lane, parked_stack_size + second_stack_size);
  thread.storage.second_stack_top = spare.data() + second_stack_size - std::size_t{320} * lane;
  sigset_t all{};
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, spare.data() + second_stack_size, parked_stack_size);
  pthread_attr_setsigmask_np(&attributes, &all);
  sem_init(&thread.ready, 0, 0);
  pthread_t handle{};
  const int error = pthread_create(&handle, &attributes, park, &thread);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
  while (sem_wait(&thread.ready) != 0) continue;
}

}  // namespace

void thread_storage::reset() const {
  // Or our hooks would take the calls below for those of the thread that had this storage.
  model_memory::entered = nullptr;
  __asm__ volatile("" : : : "memory");
  for (const block& each : blocks) {
    if (!each.image.empty()) std::memcpy(each.data, each.image.data(), each.image.size());
    std::memset(each.data + each.image.size(), 0, each.size - each.image.size());
  }
  // An abandoned thread may have been handling an exception.
  std::fill_n(reinterpret_cast<void**>(abi::__cxa_get_globals()), 2, nullptr);
}

const thread_storage& storage_of(int lane) {
  static constinit std::array<parked_thread*, max_lanes> threads{};
  if (threads[lane] == nullptr) {
    auto* added = new parked_thread();
    start(*added, lane);
    threads[lane] = added;
  }
  return threads[lane]->storage;
}

std::uintptr_t get_thread_pointer() {
  std::uintptr_t pointer = 0;
  __asm__ volatile("movq %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

void set_thread_pointer(std::uintptr_t pointer) {
  if (can_write_base) {
    __asm__ volatile("wrfsbase %0" : : "r"(pointer) : "memory");
    return;
  }
  long number = SYS_arch_prctl;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(ARCH_SET_FS), "S"(pointer)
                   : "rcx", "r11", "memory");
}

}  // namespace fencepost::detail::instrumented
