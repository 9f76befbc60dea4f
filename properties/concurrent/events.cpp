// Generated scenarios of event_stream: writers of small and large events, against flushes.
#include <algorithm>
#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include <fencepost/events/encoding.hpp>
#include <fencepost/events/stream.hpp>
#include <fencepost/events/writer.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using fencepost::check;

// An event is its call's id, repeated. The setup and the teardown use the first thread's writer.
class event_traffic {
 public:
  explicit event_traffic(const fencepost::scenario& calls)
      : committed_(std::max<std::size_t>(calls.threads.size(), 1)),
        stream_({.max_writers = committed_.size(), .buffer_size = 2, .backlog_size = 4}),
        writer_of_(calls.size()) {
    while (writers_.size() < committed_.size()) writers_.emplace_back(stream_);
  }

  bool emit(caller by, int size) {
    const int self = std::max(by.thread - 1, 0);
    writer_of_.set(by.id, self);
    for (int i = 0; i < size; ++i) {
      writers_[self].write(fencepost::encoding::big_endian(static_cast<unsigned char>(by.id)));
    }
    if (!writers_[self].commit()) {
      fencepost::reach("lost");
      refused_ = {refused_.events + 1, refused_.bytes + size};
      return false;
    }
    if (size > 2) fencepost::reach("larger than a buffer");
    committed_[self].insert(committed_[self].end(), size, by.id);
    return true;
  }

  void flush() {
    stream_.flush([&](std::span<const std::byte> events) {
      const std::size_t before = arrived_.size();
      for (const std::byte each : events) arrived_.push_back(std::to_integer<int>(each));
      for (std::size_t i = before; i < arrived_.size(); ++i) {
        if (i != before && arrived_[i] == arrived_[i - 1]) continue;
        check(std::count(arrived_.data(), &arrived_[i], arrived_[i]) == 0,
              "an event is in one piece");
        static_cast<void>(writer_of_.get(arrived_[i]));  // Races unless the commit published it.
      }
    });
  }

  bool is_accounted_for() {
    flush();
    std::vector<std::vector<int>> by_writer(committed_.size());
    for (const int id : arrived_) by_writer[writer_of_.get(id)].push_back(id);
    return by_writer == committed_ && stream_.lost() == refused_;
  }

 private:
  std::vector<std::vector<int>> committed_;
  fencepost::event_stream stream_;
  fencepost::cells<int> writer_of_;
  std::deque<fencepost::event_writer> writers_;
  std::vector<int> arrived_;
  fencepost::event_loss refused_;  // Model threads run one at a time, and this orders nothing.
};

fencepost::any_specification event_calls() {
  fencepost::specification<event_traffic> spec("event_calls()");
  spec.operation("emit", &event_traffic::emit, fencepost::one_of{1, 2, 3}).weight(3);
  spec.operation("flush", &event_traffic::flush).weight(2);
  spec.invariant("each event arrives once, in its writer's order, or is counted as lost",
                 [](event_traffic& traffic, const fencepost::history& /*calls*/) {
                   return traffic.is_accounted_for();
                 });
  return spec;
}

const scenario_property event_property("events", event_calls, 2,
                                       {.shape = {.parallel_calls = 4},
                                        .model = {.must_reach = {"lost", "larger than a buffer"},
                                                  .spurious = 0,
                                                  .check_leaks = true}});

}  // namespace
