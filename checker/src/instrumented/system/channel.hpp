// Pipes and eventfds between a model's own threads, and the descriptors that name them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "instrumented/system/wait_queue.hpp"

namespace fencepost::detail::instrumented {

// Its members are used only under the lock of its queue.
struct channel {
  enum class kind : std::uint8_t { pipe, counter, semaphore };
  static constexpr std::size_t pipe_capacity = 65536;

  kind type = kind::pipe;
  std::uint64_t count = 0;
  std::string bytes;
  int readers = 1;  // open descriptors for each end of a pipe
  int writers = 1;
  thread_set pollers = 0;

  // Of POLLIN, POLLOUT, POLLHUP and POLLERR, for a descriptor that can read or write it.
  short readiness(bool reading, bool writing) const;
};

struct descriptor_entry {
  int channel = -1;  // or none, if it is not open
  bool can_read = false;
  bool can_write = false;
  bool* blocks = nullptr;  // shared with its duplicates
};

// Makes a channel, and returns its number.
int make_channel(channel::kind type, std::uint64_t count);
channel& channel_at(int number);
wait_queue queue_of_channel(int number);
// Unlocks a channel that has changed, and wakes every thread that waits or polls for that.
void announce_change(int number);
// Returns once a channel that has the running thread among its pollers has changed.
void wait_for_any_change(bool may_time_out);

// Whether it is in the range of those that the model's own channels have.
bool is_models_descriptor(int descriptor);
int open_descriptor(descriptor_entry opened, bool blocks);
int open_duplicate(const descriptor_entry& original);
// An entry is memory, so a use that is not ordered with its opening or closing is a race.
descriptor_entry look_up_descriptor(int descriptor);
void change_descriptor(int descriptor, const descriptor_entry& changed);

}  // namespace fencepost::detail::instrumented
