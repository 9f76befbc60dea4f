// Relacy, behind an interface that needs none of its headers. Relacy decides which thread runs,
// which write a load sees, what happens before what, and what races.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "relacy/fibers.hpp"

namespace fencepost::detail::relacy {

// Relacy's state for one location. It lasts until the next execution starts.
struct object;

enum class object_shape : std::uint8_t {
  cell,
  atomic,  // a condition variable too, for its queue
  mutex,
};

enum class use_kind : std::uint8_t {
  plain_read,
  plain_write,
  atomic_read,  // these two refer to the atomic or mutex operation that has just run
  atomic_write,
  mention,  // only needs the object to be alive
};

enum class wake_reason : std::uint8_t { notified, timeout, spurious };

struct written_value {
  std::uint64_t bits = 0;
  int step = -1;  // the event that wrote it, or -1 for a value from before the execution
};

class simulated_program {
 public:
  // The life of one thread; it must not return. Only thread 0 is runnable at first.
  virtual void run_thread(int thread) = 0;
  // Picks one of `count` alternatives.
  virtual unsigned decide(unsigned count) = 0;
  // Every thread is blocked.
  [[noreturn]] virtual void stuck() = 0;
  [[noreturn]] virtual void relacy_failed(const char* reason) = 0;

 protected:
  ~simulated_program() = default;
};

// All but run() act for the current thread. None switches threads unless it says so.
class simulator {
 public:
  virtual ~simulator() = default;

  virtual int threads() const = 0;
  // Starts an execution, and returns when one of its threads switches to fiber_set::outside.
  virtual void run() = 0;

  // Lets any runnable thread take over.
  virtual void preempt() = 0;
  // Blocks until another thread calls unpark().
  virtual void park() = 0;
  virtual void unpark(int thread) = 0;
  // start() happens before the thread's started(), and its finished() before a later join().
  virtual void start(int thread) = 0;
  virtual void started() = 0;
  virtual void finished() = 0;
  virtual void join(int thread) = 0;
  // The latest time of that thread that happens before the current thread.
  virtual std::uint64_t seen(int thread) const = 0;

  virtual object& create(object_shape shape) = 0;
  // False if the access races with an earlier one.
  virtual bool check_use(object& target, use_kind kind) = 0;

  // Gives an atomic a value that hides all earlier ones and releases nothing.
  virtual void assign(object& atomic, written_value value) = 0;
  virtual written_value load(object& atomic, std::memory_order order) = 0;
  // The read of a CAS that fails, which in Relacy always sees the newest write.
  virtual void load_newest(object& atomic, std::memory_order order) = 0;
  virtual void store(object& atomic, written_value value, std::memory_order order) = 0;
  virtual void modify(object& atomic, written_value value, std::memory_order order) = 0;
  virtual void fence(std::memory_order order) = 0;

  // Blocks while another thread holds the mutex.
  virtual void lock(object& mutex) = 0;
  virtual void unlock(object& mutex) = 0;
  // Blocks in the atomic's queue. Waking adds no happens-before.
  virtual wake_reason sleep(object& atomic, bool timed, bool spuriously) = 0;
  virtual void wake(object& atomic, bool all) = 0;
};

struct simulator_setup {
  simulated_program& program;
  fiber_set& fibers;
  std::size_t stack_size;
  std::optional<int> preemptions;
};

// Relacy's thread count is a template argument, and every operation takes time in proportion to it,
// so there are two sizes: this one and thread_numbers.
inline constexpr int few_threads = 5;

// Only one may exist at a time.
std::unique_ptr<simulator> make_simulator(int threads, const simulator_setup& setup);

}  // namespace fencepost::detail::relacy
