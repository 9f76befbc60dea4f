#include "instrumented/system/channel.hpp"

#include <poll.h>

#include <climits>
#include <map>
#include <utility>

#include "instrumented/system/call.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Each thread has its own numbers, so that none depends on the order in which threads run. All fit
// in an fd_set.
constexpr int first_descriptor = 256;
constexpr int descriptors_for_each_thread = 23;
constexpr int descriptor_count = thread_numbers * descriptors_for_each_thread;

constinit std::array<descriptor_entry, descriptor_count> descriptor_entries{};
constinit std::array<bool, descriptor_count> blocking_flags{};
constinit std::array<std::uint32_t, descriptor_count> channel_words{};
constinit std::array<std::uint32_t, thread_numbers> poller_words{};

struct channel_table {
  std::map<int, channel> channels;
  std::array<int, thread_numbers> opened{};
};

constinit per_run<channel_table> all_channels;

constexpr transition waking_poller{
    "", [](const access_payload&, std::uint64_t) { return transition::writes(1); }};
constexpr transition polling{"poll", [](const access_payload&, std::uint64_t woken) {
                               return woken != 0 ? transition::writes(0) : transition::impossible();
                             }};

int next_descriptor_index() {
  const int me = this_execution().current_thread();
  if (all_channels->opened[me] == descriptors_for_each_thread) {
    refuse("more than 23 descriptors opened by one thread");
  }
  return me * descriptors_for_each_thread + all_channels->opened[me];
}

}  // namespace

short channel::readiness(bool reading, bool writing) const {
  int events = 0;
  if (type != kind::pipe) {
    events = (count != 0 ? POLLIN : 0) | (count < ULLONG_MAX - 1 ? POLLOUT : 0);
  } else if (reading) {
    events = (bytes.empty() ? 0 : POLLIN) | (writers != 0 ? 0 : POLLHUP);
  } else if (writing) {
    events =
        (pipe_capacity - bytes.size() >= PIPE_BUF ? POLLOUT : 0) | (readers != 0 ? 0 : POLLERR);
  }
  return static_cast<short>(events);
}

int make_channel(channel::kind type, std::uint64_t count) {
  const int number = next_descriptor_index();
  const ordinary_heap scope;
  channel& made = all_channels->channels[number];
  made.type = type;
  made.count = count;
  return number;
}

channel& channel_at(int number) { return all_channels->channels.at(number); }

wait_queue queue_of_channel(int number) {
  return wait_queue(kernel_word_of(&channel_words[number]));
}

void announce_change(int number) {
  for (const int poller : each_thread(std::exchange(channel_at(number).pollers, 0))) {
    apply(kernel_word_of(&poller_words[poller]), waking_poller, 0, ordering::none);
  }
  queue_of_channel(number).unlock(0);
  this_thread().loops.changed();
}

void wait_for_any_change(bool may_time_out) {
  apply(kernel_word_of(&poller_words[this_execution().current_thread()]), polling, 0,
        ordering::none, may_time_out ? if_impossible::wait_until_timeout : if_impossible::wait);
}

bool is_models_descriptor(int descriptor) {
  return descriptor >= first_descriptor && descriptor < first_descriptor + descriptor_count;
}

int open_descriptor(descriptor_entry opened, bool blocks) {
  opened.blocks = &blocking_flags[next_descriptor_index()];
  writes(opened.blocks, sizeof blocks);
  *opened.blocks = blocks;
  return open_duplicate(opened);
}

int open_duplicate(const descriptor_entry& original) {
  const int descriptor = first_descriptor + next_descriptor_index();
  ++all_channels->opened[this_execution().current_thread()];
  change_descriptor(descriptor, original);
  return descriptor;
}

descriptor_entry look_up_descriptor(int descriptor) {
  if (descriptor < 0) return {};
  if (!is_models_descriptor(descriptor))
    refuse("a descriptor that the model did not make with pipe or eventfd");
  const descriptor_entry& entry = descriptor_entries[descriptor - first_descriptor];
  reads(&entry, sizeof entry);
  return entry;
}

void change_descriptor(int descriptor, const descriptor_entry& changed) {
  descriptor_entry& entry = descriptor_entries[descriptor - first_descriptor];
  writes(&entry, sizeof entry);
  entry = changed;
}

}  // namespace fencepost::detail::instrumented
