// Records events of declared types in a file that the JDK's Flight Recorder tools read.
//
//   fencepost::event_recorder recorder("gc.jfr");
//   const auto pause = recorder.declare<int, fencepost::event_string>("gc.Pause", "cycle",
//   "cause");
//
//   fencepost::event_recorder::handle own(recorder);  // one for each thread
//   own.record(pause, 7, "allocation");
//
//   recorder.flush();  // from any thread, now and then: the recorder starts none
//   recorder.close();
//
// Any number of threads may call anything on the recorder at once. Recording never waits for the
// file. Each event reaches the file whole and once, after its handle's earlier events, or is
// counted in lost(); the next chunk also reports the loss, as a fencepost.DataLoss event.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <fencepost/events/catalog.hpp>
#include <fencepost/events/chunk.hpp>
#include <fencepost/events/declaration.hpp>
#include <fencepost/events/encoding.hpp>
#include <fencepost/events/file.hpp>
#include <fencepost/events/stream.hpp>
#include <fencepost/events/string.hpp>
#include <fencepost/events/writer.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class event_recorder;

// A declared type: a small value, good for the recorder that returned it.
template <event_value... Fields>
class event_type {
  friend class event_recorder;

  event_type(const event_recorder* owner, std::uint64_t id) : owner_(owner), id_(id) {}

  const event_recorder* owner_;
  std::uint64_t id_;
};

class event_recorder {
  template <class>
  using field_for = event_field;

 public:
  class handle;

  // Replaces any file at `path` with a recording that has no events yet. Throws
  // std::invalid_argument for bad options, before it touches the file, and std::system_error.
  explicit event_recorder(const std::filesystem::path& path, const event_options& options = {})
      : stream_(options), file_(path) {
    write_chunk({}, false);
  }

  // Closes the recording, but cannot report a failure: call close() for that.
  ~event_recorder() {
    try {
      close();
    } catch (const std::exception&) {  // The finished chunks are intact.
    }
  }

  // Takes a name for the type, and one for each field. Throws std::invalid_argument for a name that
  // is taken or that the JDK reserves or rejects, and for text that is not UTF-8.
  template <event_value... Fields>
  [[nodiscard]] event_type<Fields...> declare(event_name name, field_for<Fields>... fields) {
    return {this, catalog_.declare(
                      {std::move(name), {{std::move(fields), jfr::storage_of<Fields>()}...}})};
  }

  // A string that events store as a short key. It is good for this recorder, and does not borrow
  // `text`. Throws std::invalid_argument unless the text is UTF-8.
  [[nodiscard]] event_string intern(std::string_view text) {
    return event_string::pooled(catalog_.intern(text));
  }

  // Adds one chunk with the events recorded so far, if there is anything to add. If the file cannot
  // take it, counts them as lost and throws std::system_error; a later flush may succeed.
  void flush() {
    const std::lock_guard hold(lock_);
    drain(false);
  }

  // Flushes for the last time, and closes the file even if that throws. Later events are lost.
  void close() {
    const std::lock_guard hold(lock_);
    try {
      drain(true);
    } catch (...) {
      file_.abandon();
      throw;
    }
    file_.close();
  }

  // Waits for a flush that is in progress.
  event_loss lost() {
    const std::lock_guard hold(lock_);
    if (!file_.is_open()) drain(false);
    return total_loss();
  }

 private:
  static std::int64_t nanoseconds_of(auto time) noexcept {
    return std::chrono::duration_cast<std::chrono::nanoseconds>(time.time_since_epoch()).count();
  }

  std::int64_t ticks_at(clock::time_point time) const noexcept {
    return nanoseconds_of(time) - origin_;
  }

  event_loss total_loss() const noexcept {
    const event_loss dropped = stream_.lost();
    return {dropped.events + unwritten_.events, dropped.bytes + unwritten_.bytes};
  }

  void drain(bool is_final) {
    stream_.flush([&](std::span<const std::byte> events) {
      if (!file_.is_open()) return count_unwritten(events);
      if (events.empty() && !is_final && total_loss() == reported_) return;
      try {
        write_chunk(events, is_final);
      } catch (...) {
        count_unwritten(events);
        throw;
      }
    });
  }

  void count_unwritten(std::span<const std::byte> events) noexcept {
    unwritten_.bytes += events.size();
    for (; !events.empty(); ++unwritten_.events) {
      std::size_t size = 0;
      for (std::size_t i = 0; i < encoding::padded_size; ++i) {
        size |= (std::to_integer<std::size_t>(events[i]) & 0x7F) << (7 * i);
      }
      events = events.subspan(size);
    }
  }

  // It goes straight into the chunk, since the stream may be too full to take it.
  std::vector<std::byte> loss_event(event_loss total, std::int64_t now) const {
    if (total == reported_) return {};
    encoding::byte_vector fields;
    jfr::write_values(fields, data_loss_.id_, now, std::int64_t{0}, total.events - reported_.events,
                      total.bytes - reported_.bytes, total.events);
    encoding::byte_vector event;
    event.write(encoding::padded(encoding::padded_size + fields.bytes.size()));
    event.write(fields.bytes);
    return std::move(event.bytes);
  }

  void write_chunk(std::span<const std::byte> events, bool is_final) {
    const std::int64_t now = ticks_at(clock::now());
    const jfr::chunk_time time{unix_origin_ + chunk_start_, chunk_start_, now - chunk_start_};
    const event_loss total = total_loss();
    file_.append(
        jfr::make_chunk({events, loss_event(total, now)}, catalog_.tables(), time, is_final), time);
    reported_ = total;
    chunk_start_ = now;
  }

  event_stream stream_;
  event_catalog catalog_;
  const event_type<std::uint64_t, std::uint64_t, std::uint64_t> data_loss_ =
      declare<std::uint64_t, std::uint64_t, std::uint64_t>(
          {"fencepost.DataLoss", "Data Loss", "Events that are missing from this recording"},
          "events", {"bytes", event_unit::bytes}, "totalEvents");
  // The wall clock is read once, so that setting it cannot reorder a recording.
  const std::int64_t unix_origin_ = nanoseconds_of(std::chrono::system_clock::now());
  const std::int64_t origin_ = nanoseconds_of(clock::now());

  mutex lock_;  // guards what follows
  jfr::chunk_file file_;
  std::int64_t chunk_start_ = 0;
  event_loss unwritten_;  // left the stream, but did not reach the file
  event_loss reported_;   // by DataLoss events in the file
};

// One thread's place in a recorder, which must outlive it.
class event_recorder::handle {
 public:
  // Throws std::length_error if the recorder already has max_writers handles.
  explicit handle(event_recorder& recorder) : recorder_(recorder), writer_(recorder.stream_) {}

  // An event that happens now. Returns false if it found no room, and is counted as lost. Throws
  // std::invalid_argument for another recorder's type.
  template <class... Fields>
  bool record(const event_type<Fields...>& type, std::type_identity_t<Fields>... values) {
    const clock::time_point now = clock::now();
    return record_between(type, now, now, values...);
  }

  // An event that began at `start` and ends now.
  template <class... Fields>
  bool record_since(const event_type<Fields...>& type, clock::time_point start,
                    std::type_identity_t<Fields>... values) {
    return record_between(type, start, clock::now(), values...);
  }

  template <class... Fields>
  bool record_between(const event_type<Fields...>& type, clock::time_point start,
                      clock::time_point end, std::type_identity_t<Fields>... values) {
    if (type.owner_ != &recorder_) {
      throw std::invalid_argument("event_recorder: the event type is another recorder's");
    }
    const event_writer::reservation size = writer_.reserve(encoding::padded_size);
    jfr::write_values(writer_, type.id_, recorder_.ticks_at(start),
                      nanoseconds_of(end) - nanoseconds_of(start), values...);
    // A longer event has found no room, and the commit counts it.
    if (writer_.size() <= event_stream::size_limit) {
      writer_.patch(size, encoding::padded(writer_.size()));
    }
    return writer_.commit();
  }

 private:
  event_recorder& recorder_;
  event_writer writer_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
