// poll() and select(), on pipes and eventfds.
#include <poll.h>
#include <sys/select.h>

#include <array>
#include <span>

#include "instrumented/system/call.hpp"
#include "instrumented/system/channel.hpp"
#include "instrumented/system/clock.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace {

// If the thread `will_wait`, each channel that is not ready is told to wake it.
int count_ready(std::span<pollfd> wanted, bool will_wait) {
  int ready = 0;
  for (pollfd& each : wanted) {
    each.revents = 0;
    if (each.fd < 0) continue;
    const descriptor_entry entry = look_up_descriptor(each.fd);
    if (entry.channel < 0) {
      each.revents = POLLNVAL;
    } else {
      const wait_queue queue = queue_of_channel(entry.channel);
      const thread_set asleep = queue.lock();
      channel& watched = channel_at(entry.channel);
      each.revents = static_cast<short>(watched.readiness(entry.can_read, entry.can_write) &
                                        (each.events | POLLHUP | POLLERR));
      if (will_wait && each.revents == 0)
        watched.pollers |= thread_bit(this_execution().current_thread());
      queue.unlock(asleep);
    }
    ready += each.revents != 0 ? 1 : 0;
  }
  return ready;
}

// `span` is null for no timeout. A call that times out looks once, as if at its very end.
int wait_until_ready(std::span<pollfd> wanted, const timespec* span) {
  watch_for_loop({wanted.size()});
  const bool is_instant = span != nullptr && span->tv_sec == 0 && span->tv_nsec == 0;
  const bool will_wait = !is_instant && (span == nullptr || !times_out());
  for (;;) {
    if (const int ready = count_ready(wanted, will_wait); ready != 0) return ready;
    if (!will_wait) break;
    wait_for_any_change(span != nullptr);
  }
  pass_for(*span);
  return 0;
}

int poll_for(pollfd* wanted, nfds_t count, const timespec* span) {
  if (span != nullptr && !is_valid(span)) return fail_with(EINVAL);
  for (pollfd& each : std::span(wanted, count)) {
    reads(&each, sizeof each);
    writes(&each.revents, sizeof each.revents);
  }
  return wait_until_ready({wanted, count}, span);
}

int poll_in_milliseconds(pollfd* wanted, nfds_t count, int milliseconds) {
  const timespec span{milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
  return poll_for(wanted, count, milliseconds >= 0 ? &span : nullptr);
}

int select_descriptors(int count, fd_set* to_read, fd_set* to_write, fd_set* exceptional,
                       const timeval* timeout) {
  if (count < 0 || count > FD_SETSIZE) return fail_with(EINVAL);
  const auto has = [](const fd_set* set, int descriptor) {
    return set != nullptr && FD_ISSET(descriptor, set);
  };
  std::array<pollfd, FD_SETSIZE> all;
  std::size_t used = 0;
  for (int descriptor = 0; descriptor < count; ++descriptor) {
    const int events =
        (has(to_read, descriptor) ? POLLIN : 0) | (has(to_write, descriptor) ? POLLOUT : 0);
    if (events != 0) all[used++] = {descriptor, static_cast<short>(events), 0};
  }
  for (fd_set* set : {to_read, to_write, exceptional}) {
    if (set == nullptr) continue;
    writes(set, sizeof *set);
    FD_ZERO(set);
  }
  const timespec span =
      timeout != nullptr ? timespec{timeout->tv_sec, timeout->tv_usec * 1000} : timespec{};
  wait_until_ready({all.data(), used}, timeout != nullptr ? &span : nullptr);
  int ready = 0;
  for (const pollfd& each : std::span(all.data(), used)) {
    if ((each.revents & POLLNVAL) != 0) return fail_with(EBADF);
    for (const auto& [set, event] : {std::pair(to_read, POLLIN), std::pair(to_write, POLLOUT)}) {
      if ((each.events & event) == 0 || (each.revents & (event | POLLHUP | POLLERR)) == 0) continue;
      FD_SET(each.fd, set);
      ++ready;
    }
  }
  return ready;
}

}  // namespace

FENCEPOST_REPLACE(poll, &poll_in_milliseconds);
FENCEPOST_REPLACE(ppoll, &poll_for);
FENCEPOST_REPLACE(select, &select_descriptors);

}  // namespace fencepost::detail::instrumented
