// Event writers against a flusher, with buffers so small that every slow path is busy.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <fencepost/events.hpp>

#include "harness.hpp"

namespace {

using fencepost::stress::require;
using fencepost::stress::worker;

// An event is its size, its writer, a serial number of two bytes, and filler that depends on both.
constexpr std::size_t event_header = 4;

std::byte event_filler(std::size_t serial, std::size_t offset) {
  return static_cast<std::byte>(serial * 31 + offset);
}

bool write_numbered(fencepost::event_writer& writer, worker& self, std::uint16_t serial) {
  using fencepost::encoding::big_endian;
  const auto size = writer.reserve(1);
  writer.write(big_endian(static_cast<std::uint8_t>(self.index())));
  writer.write(big_endian(serial));
  const std::size_t end = event_header + self.below(self.one_in(16) ? 200 : 12);
  while (writer.size() < end) {
    writer.write(big_endian(std::to_integer<std::uint8_t>(event_filler(serial, writer.size()))));
  }
  self.maybe_yield();
  writer.patch(size, big_endian(static_cast<std::uint8_t>(end)));
  return writer.commit();
}

using serial_lists = std::vector<std::vector<std::size_t>>;  // one for each writer

void read_numbered(std::span<const std::byte> events, serial_lists& arrived) {
  while (!events.empty()) {
    const auto at = [&](std::size_t offset) {
      return std::to_integer<std::size_t>(events[offset]);
    };
    require(at(0) >= event_header && at(0) <= events.size(), "a batch holds whole events");
    require(at(1) < arrived.size(), "an event names its writer");
    const std::size_t serial = at(2) << 8 | at(3);
    for (std::size_t offset = event_header; offset < at(0); ++offset) {
      require(events[offset] == event_filler(serial, offset), "an event is intact");
    }
    arrived[at(1)].push_back(serial);
    events = events.subspan(at(0));
  }
}

}  // namespace

// The last thread flushes until the writers are done, and a writer sometimes flushes too.
FENCEPOST_STRESS(events, arrive_in_order_or_are_counted) {
  constexpr std::uint16_t per_writer = 500;
  const int writers = std::min(round.threads() - 1, 255);
  fencepost::event_stream stream({.max_writers = static_cast<std::size_t>(writers),
                                  .buffer_size = 16 + round.below(100),
                                  .backlog_size = round.below(round.one_in(2) ? 400 : 40'000)});
  serial_lists committed(writers);
  serial_lists arrived(writers);
  const auto flush = [&] { stream.flush([&](auto events) { read_numbered(events, arrived); }); };
  std::atomic<int> writing{writers};
  round.parallel(writers + 1, [&](worker& self) {
    if (self.index() == writers) {
      for (; writing.load(std::memory_order_relaxed) != 0; self.maybe_yield(2)) flush();
      return;
    }
    fencepost::event_writer writer(stream);
    for (std::uint16_t serial = 0; serial < per_writer; ++serial) {
      if (write_numbered(writer, self, serial)) committed[self.index()].push_back(serial);
      if (self.one_in(200)) flush();
    }
    writing.fetch_sub(1, std::memory_order_relaxed);
  });
  flush();
  require(arrived == committed, "committed events arrive once, in their writer's order");
  std::size_t accounted = stream.lost().events;
  for (const auto& serials : arrived) accounted += serials.size();
  require(accounted == std::size_t{per_writer} * writers, "every other event is counted as lost");
}

// Handles come and go while types, strings and constants are added, and chunks are written.
FENCEPOST_STRESS(events, recorder_takes_every_call_at_once) {
  constexpr int visits = 10;
  const auto handles = static_cast<std::size_t>(round.threads());
  fencepost::event_recorder recorder(
      "/dev/null", {.max_writers = handles, .buffer_size = 64, .backlog_size = 512});
  std::atomic<std::uint64_t> refused{0};
  const auto pool = recorder.declare_pool<fencepost::event_string>("stress.Name", "text");
  constexpr std::size_t names = 8;
  std::array<std::atomic<std::uint64_t>, names> keys{};
  round.parallel([&](worker& self) {
    using constants = fencepost::event_array<fencepost::event_constant>;
    const auto type = recorder.declare<int, fencepost::event_string, constants>(
        "stress.Thread" + std::to_string(self.index()), "step", "text", {"names", pool});
    for (int visit = 0; visit < visits; ++visit) {
      std::optional own = fencepost::event_recorder::handle::try_create(recorder);
      require(own.has_value(), "there is a handle for each thread");
      const std::size_t name = self.below(names);
      const fencepost::event_string text = recorder.intern(std::to_string(name));
      const std::array named{recorder.intern(pool, text)};
      const std::uint64_t known = keys[name].exchange(named[0].key(), std::memory_order_relaxed);
      require(known == 0 || known == named[0].key(), "a constant has one key");
      for (int step = 0; step < 20; ++step) {
        if (!own->record(type, step, text, named)) refused.fetch_add(1, std::memory_order_relaxed);
        self.maybe_yield();
      }
      if (self.one_in(4)) require(!recorder.try_flush(), "a flush succeeds");
    }
  });
  recorder.close();
  require(recorder.lost().events == refused.load(), "exactly the refused events count as lost");
}
