// Making, using, duplicating and closing pipes and eventfds.
#include "instrumented/system/descriptors.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "instrumented/system/call.hpp"
#include "instrumented/system/channel.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr ssize_t would_block = -2;

int make_pipe_with(int* ends, int flags) {
  if ((flags & ~(O_NONBLOCK | O_CLOEXEC)) != 0)
    refuse("pipe2 with a flag besides O_NONBLOCK and O_CLOEXEC");
  const int made = make_channel(channel::kind::pipe, 0);
  const bool blocks = (flags & O_NONBLOCK) == 0;
  writes(ends, 2 * sizeof *ends);
  ends[0] = open_descriptor({made, true, false}, blocks);
  ends[1] = open_descriptor({made, false, true}, blocks);
  return 0;
}

int make_pipe(int* ends) { return make_pipe_with(ends, 0); }

int make_eventfd(unsigned count, int flags) {
  const auto type =
      (flags & EFD_SEMAPHORE) != 0 ? channel::kind::semaphore : channel::kind::counter;
  return open_descriptor({make_channel(type, count), true, true}, (flags & EFD_NONBLOCK) == 0);
}

bool blocks_on(const descriptor_entry& entry) {
  reads(entry.blocks, sizeof *entry.blocks);
  return *entry.blocks;
}

// Makes the attempt under the channel's lock, and again after each change while it would block.
template <class Attempt>
ssize_t transfer(const descriptor_entry& entry, Attempt attempt) {
  const wait_queue queue = queue_of_channel(entry.channel);
  for (;;) {
    const thread_set asleep = queue.lock();
    const ssize_t done = attempt(channel_at(entry.channel));
    if (done > 0) {
      announce_change(entry.channel);
      return done;
    }
    if (done == would_block && blocks_on(entry)) {
      queue.sleep(asleep, false);
      continue;
    }
    queue.unlock(asleep);
    return done == would_block ? fail_with(EAGAIN) : done;
  }
}

ssize_t read_descriptor(int descriptor, void* buffer, std::size_t size) {
  const descriptor_entry entry = look_up_descriptor(descriptor);
  if (!entry.can_read) return fail_with(EBADF);
  watch_for_loop({static_cast<std::uint64_t>(descriptor), size});
  return transfer(entry, [&](channel& from) -> ssize_t {
    if (from.type == channel::kind::pipe) {
      if (from.bytes.empty() || size == 0) return from.writers != 0 && size != 0 ? would_block : 0;
      const std::size_t taken = std::min(size, from.bytes.size());
      writes(buffer, taken);
      from.bytes.copy(static_cast<char*>(buffer), taken);
      from.bytes.erase(0, taken);
      return static_cast<ssize_t>(taken);
    }
    if (size < sizeof from.count) return fail_with(EINVAL);
    if (from.count == 0) return would_block;
    const std::uint64_t taken = from.type == channel::kind::semaphore ? 1 : from.count;
    from.count -= taken;
    writes(buffer, sizeof taken);
    std::memcpy(buffer, &taken, sizeof taken);
    return sizeof taken;
  });
}

ssize_t write_to_pipe(channel& to, const char* bytes, std::size_t size) {
  if (to.readers == 0) {
    this_execution().fail(failure_kind::crash, "a write to a pipe that nobody can read (SIGPIPE)",
                          caller());
  }
  const std::size_t room = channel::pipe_capacity - to.bytes.size();
  // A write of up to PIPE_BUF bytes is never split.
  if (size != 0 && (room == 0 || (size <= PIPE_BUF && size > room))) return would_block;
  const ordinary_heap scope;
  to.bytes.append(bytes, std::min(size, room));
  return static_cast<ssize_t>(std::min(size, room));
}

ssize_t add_to_counter(channel& to, const void* buffer, std::size_t size) {
  std::uint64_t added = ULLONG_MAX;
  if (size >= sizeof added) std::memcpy(&added, buffer, sizeof added);
  if (added == ULLONG_MAX) return fail_with(EINVAL);
  if (added >= ULLONG_MAX - to.count) return would_block;
  to.count += added;
  return sizeof added;
}

ssize_t write_descriptor(int descriptor, const void* buffer, std::size_t size) {
  reads(buffer, size);
  if (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO)
    return write(descriptor, buffer, size);
  const descriptor_entry entry = look_up_descriptor(descriptor);
  if (!entry.can_write) return fail_with(EBADF);
  watch_for_loop({static_cast<std::uint64_t>(descriptor), size});
  const bool is_pipe = !entry.can_read;
  for (std::size_t written = 0;;) {
    const ssize_t done = transfer(entry, [&](channel& to) {
      return is_pipe ? write_to_pipe(to, static_cast<const char*>(buffer) + written, size - written)
                     : add_to_counter(to, buffer, size);
    });
    if (done < 0) return done;
    written += done;
    if (written == size || !is_pipe || !blocks_on(entry)) return static_cast<ssize_t>(written);
  }
}

int read_eventfd(int descriptor, eventfd_t* count) {
  return read_descriptor(descriptor, count, sizeof *count) < 0 ? -1 : 0;
}

int write_eventfd(int descriptor, eventfd_t count) {
  return write_descriptor(descriptor, &count, sizeof count) < 0 ? -1 : 0;
}

// An eventfd has no ends to count.
void count_pipe_end(const descriptor_entry& entry, int change) {
  if (entry.can_read && entry.can_write) return;
  queue_of_channel(entry.channel).lock();
  channel& changed = channel_at(entry.channel);
  (entry.can_read ? changed.readers : changed.writers) += change;
  announce_change(entry.channel);
}

int duplicate_descriptor(int descriptor) {
  const descriptor_entry entry = look_up_descriptor(descriptor);
  if (entry.channel < 0) return fail_with(EBADF);
  count_pipe_end(entry, 1);
  return open_duplicate(entry);
}

int close_descriptor(int descriptor) {
  const descriptor_entry entry = look_up_descriptor(descriptor);
  if (entry.channel < 0) return fail_with(EBADF);
  change_descriptor(descriptor, {});
  count_pipe_end(entry, -1);
  return 0;
}

int control_descriptor(int descriptor, int command, long argument) {
  const descriptor_entry entry = look_up_descriptor(descriptor);
  if (entry.channel < 0) return fail_with(EBADF);
  if (command == F_GETFD || command == F_SETFD) return 0;
  if (command == F_GETFL) {
    const int access = !entry.can_write ? O_RDONLY : entry.can_read ? O_RDWR : O_WRONLY;
    return access | (blocks_on(entry) ? 0 : O_NONBLOCK);
  }
  if (command != F_SETFL) refuse("fcntl with a command that does not get or set flags");
  writes(entry.blocks, sizeof *entry.blocks);
  *entry.blocks = (argument & O_NONBLOCK) == 0;
  return 0;
}

}  // namespace

ssize_t read_call(int descriptor, void* buffer, std::size_t size) {
  return read_descriptor(descriptor, buffer, size);
}

ssize_t write_call(int descriptor, const void* buffer, std::size_t size) {
  return write_descriptor(descriptor, buffer, size);
}

FENCEPOST_REPLACE(pipe, &make_pipe);
FENCEPOST_REPLACE(pipe2, &make_pipe_with);
FENCEPOST_REPLACE(eventfd, &make_eventfd);
FENCEPOST_REPLACE(read, &read_descriptor);
FENCEPOST_REPLACE(write, &write_descriptor);
FENCEPOST_REPLACE(eventfd_read, &read_eventfd);
FENCEPOST_REPLACE(eventfd_write, &write_eventfd);
FENCEPOST_REPLACE(dup, &duplicate_descriptor);
FENCEPOST_REPLACE(close, &close_descriptor);
FENCEPOST_REPLACE(fcntl, &control_descriptor);
FENCEPOST_REPLACE(fcntl64, &control_descriptor);

}  // namespace fencepost::detail::instrumented
