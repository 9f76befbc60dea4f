// What a running model calls. Each engine implements it; the seam and the model API are its
// clients.
#pragma once

#include <cstddef>
#include <cstdint>

#include <fencepost/checked/operation.hpp>

namespace fencepost::detail {

// The most threads that may run at once, besides the model's own.
inline constexpr int max_threads = 32;
inline constexpr int max_choices = 1 << 20;

struct thread_group {
  int count;
  void (*run)(void* context, int index);
  void* context;
  place where;
  bool interchangeable = false;
};

// Any call may switch to another thread of the model, and any may never return: an execution that
// fails or blocks is dropped without unwinding.
class runtime {
 public:
  virtual atomic_outcome perform(const atomic_op& op) = 0;
  // Returns the value read, for a read of an atomic.
  virtual std::uint64_t access(const plain_op& op) = 0;
  virtual void fence(const order_ref& order) = 0;
  virtual void notify(const void* atomic, value_type type, bool all, place where) = 0;

  virtual void lock(const void* mutex, place where) = 0;
  virtual bool try_lock(const void* mutex, place where) = 0;
  virtual void unlock(const void* mutex, place where) = 0;
  // Unlocks, waits and locks again. Returns whether it timed out.
  virtual bool wait_for_signal(const void* condition, const void* mutex, bool timed,
                               place where) = 0;
  virtual void signal(const void* condition, bool all, place where) = 0;

  // spin_until takes a mark before each evaluation, and hands it back after one that failed.
  virtual std::uint64_t begin_attempt() = 0;
  virtual void attempt_failed(std::uint64_t mark, place where) = 0;

  // Runs the threads and joins them.
  virtual void run_threads(const thread_group& group) = 0;
  virtual int choose(int count, place where) = 0;

  // Keeps `size` bytes that are about to be written, if they lie outside the model's own memory,
  // to put them back after this execution. Returns whether it just did so.
  virtual bool preserve(void* address, std::size_t size) = 0;
  // The calling thread's clock, in nanoseconds.
  virtual std::int64_t& time() = 0;

 protected:
  ~runtime() = default;
};

// Null outside a model, where the seam's types act directly on memory.
extern constinit thread_local runtime* active;

}  // namespace fencepost::detail
