// The events that --record writes to a Flight Recorder file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include <fencepost/events.hpp>

namespace collector {

struct journal {
  using count = std::uint64_t;
  static constexpr fencepost::event_unit bytes = fencepost::event_unit::bytes;

  journal(const std::filesystem::path& file, std::size_t threads)
      : recorder(file, {.max_writers = threads}) {}

  fencepost::event_recorder recorder;

  const fencepost::event_type<count, count, count> cycle = recorder.declare<count, count, count>(
      {"collector.Cycle", "Cycle"}, "number", "reachableObjects", {"free", bytes});
  const fencepost::event_type<fencepost::event_string> pause =
      recorder.declare<fencepost::event_string>({"collector.Pause", "Pause"}, "name");
  const fencepost::event_type<count, count> evacuation =
      recorder.declare<count, count>({"collector.Evacuation", "Page Evacuation"},
                                     {"page", fencepost::event_unit::address}, {"live", bytes});
  const fencepost::event_type<count> pacing =
      recorder.declare<count>({"collector.Pacing", "Pacing Delay"}, "mutator");
};

}  // namespace collector
