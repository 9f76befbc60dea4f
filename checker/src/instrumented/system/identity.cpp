#include "instrumented/system/identity.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "instrumented/system/call.hpp"
#include "instrumented/system/threads.hpp"
#include "support/hash.hpp"

namespace fencepost::detail::instrumented {
namespace {

// The model's own thread has it, as a process's first thread has the process's.
constexpr pid_t model_process_id = 1000;
constexpr std::size_t longest_thread_name = 15;

// Each of the model's threads has its own.
constinit thread_local int own_processor = -1;
constinit thread_local std::uint64_t random_words_taken = 0;
constinit std::array<std::array<char, longest_thread_name + 1>, thread_numbers> thread_names{};

pid_t get_process_id() { return model_process_id; }

// Two processors are enough for threads to be on the same one or not.
int current_processor() {
  if (sysconf(_SC_NPROCESSORS_CONF) < 2) return 0;
  if (own_processor < 0) {
    own_processor = static_cast<int>(this_execution().choose(exact::operation::pick, 2, caller()));
  } else if (this_run().context().model.spurious != 0 &&
             this_execution().happens_spuriously(exact::operation::migration, caller())) {
    own_processor ^= 1;
  }
  return own_processor;
}

int get_entropy(void* bytes, std::size_t size) {
  constexpr std::size_t most_bytes = 256;
  if (size > most_bytes) return fail_with(EIO);
  get_random_bytes(bytes, size, 0);
  return 0;
}

int set_thread_name(pthread_t thread, const char* name) {
  const std::size_t length = std::strlen(name);
  reads(name, length + 1);
  if (length > longest_thread_name) return ERANGE;
  auto& kept = thread_names[number_of_thread(thread)];
  this_run().memory().before_write(kept.data(), kept.size());
  std::memcpy(kept.data(), name, length + 1);
  return 0;
}

int get_thread_name(pthread_t thread, char* name, std::size_t size) {
  if (size <= longest_thread_name) return ERANGE;
  writes(name, longest_thread_name + 1);
  std::memcpy(name, thread_names[number_of_thread(thread)].data(), longest_thread_name + 1);
  return 0;
}

int get_affinity(long /*thread*/, std::size_t size, cpu_set_t* allowed) {
  writes(allowed, size);
  return sched_getaffinity(0, size, allowed);
}

// A thread that is bound to a processor is still searched as if it could move.
int set_affinity(long /*thread*/, std::size_t size, const cpu_set_t* allowed) {
  reads(allowed, size);
  return 0;
}

int get_thread_attributes(pthread_t thread, pthread_attr_t* attributes) {
  const std::span<std::byte> stack = this_execution().stack_of(number_of_thread(thread));
  writes(attributes, sizeof *attributes);
  pthread_attr_init(attributes);
  return pthread_attr_setstack(attributes, stack.data(), stack.size());
}

}  // namespace

pid_t own_thread_id() { return model_process_id + this_execution().current_thread(); }

int get_processor(unsigned* processor, unsigned* node) {
  const int current = current_processor();
  for (unsigned* answer : {processor, node}) {
    if (answer == nullptr) continue;
    writes(answer, sizeof *answer);
    *answer = answer == processor ? current : 0;
  }
  return 0;
}

std::uint64_t next_random_word() {
  this_run().context().note(
      "random bytes are the same in every execution, so other values were not tried");
  this_thread().loops.changed();
  return hash_with(this_execution().current_thread(), random_words_taken++);
}

ssize_t get_random_bytes(void* bytes, std::size_t size, unsigned /*flags*/) {
  writes(bytes, size);
  for (std::size_t done = 0; done < size; done += sizeof(std::uint64_t)) {
    const std::uint64_t word = next_random_word();
    std::memcpy(static_cast<std::byte*>(bytes) + done, &word, std::min(size - done, sizeof word));
  }
  return static_cast<ssize_t>(size);
}

FENCEPOST_REPLACE(getpid, &get_process_id);
FENCEPOST_REPLACE(gettid, &own_thread_id);
FENCEPOST_REPLACE(sched_getcpu, &current_processor);
FENCEPOST_REPLACE(getcpu, &get_processor);
FENCEPOST_REPLACE(getrandom, &get_random_bytes);
FENCEPOST_REPLACE(getentropy, &get_entropy);
FENCEPOST_REPLACE(pthread_setname_np, &set_thread_name);
FENCEPOST_REPLACE(pthread_getname_np, &get_thread_name);
FENCEPOST_REPLACE(pthread_getaffinity_np, &get_affinity);
FENCEPOST_REPLACE(sched_getaffinity, &get_affinity);
FENCEPOST_REPLACE(pthread_setaffinity_np, &set_affinity);
FENCEPOST_REPLACE(sched_setaffinity, &set_affinity);
FENCEPOST_REPLACE(pthread_getattr_np, &get_thread_attributes);

}  // namespace fencepost::detail::instrumented
