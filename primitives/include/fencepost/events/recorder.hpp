// Records events of declared types in a file that the JDK's Flight Recorder tools read.
//
//   fencepost::event_recorder recorder("gc.jfr");
//   const auto pause = recorder.declare<int, bool>("gc.Pause", "cycle", "full");
//
//   fencepost::event_recorder::handle own(recorder);  // one for each thread
//   own.record(pause, 7, false);
//
//   recorder.flush();  // from any thread, now and then: the recorder starts none
//   recorder.close();
//
// Any number of threads may call anything on the recorder at once. Recording never waits for the
// file. Each event reaches the file whole and once, after its handle's earlier events, or is
// counted in lost(); the next chunk also reports the loss, as a fencepost.DataLoss event.
//
// Each call that can run out of memory, meet a limit or fail to write has a try_ form, which
// reports that in its result. Misuse throws std::invalid_argument in either form.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>

#include <fencepost/events/catalog.hpp>
#include <fencepost/events/chunk.hpp>
#include <fencepost/events/declaration.hpp>
#include <fencepost/events/encoding.hpp>
#include <fencepost/events/file.hpp>
#include <fencepost/events/preface.hpp>
#include <fencepost/events/stream.hpp>
#include <fencepost/events/string.hpp>
#include <fencepost/events/validation.hpp>
#include <fencepost/events/values.hpp>
#include <fencepost/events/writer.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/fallible/vector.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class event_recorder;

// A declared type: a small value, good for the recorder that returned it.
template <event_value... Fields>
class event_type {
  friend class event_recorder;

  event_type(const event_recorder* owner, const jfr::declared_type* declared) noexcept
      : owner_(owner), declared_(declared) {}

  const event_recorder* owner_;
  const jfr::declared_type* declared_;
};

class event_recorder {
  template <class>
  using field_for = event_field;

 public:
  class handle;

  // Replaces any file at `path` with a recording that has no events yet. Throws
  // std::invalid_argument for bad options, before it touches the file, and std::system_error.
  explicit event_recorder(const std::filesystem::path& path, const event_options& options = {})
      : event_recorder(std::nothrow, options) {
    file_.require(open(path));
  }

  // Null after a failure, which `error` then holds. A relative path is made absolute by
  // std::filesystem, which cannot report a lack of memory.
  static std::unique_ptr<event_recorder> try_create(std::filesystem::path path,
                                                    std::error_code& error,
                                                    const event_options& options = {}) {
    std::unique_ptr<event_recorder> made(new (std::nothrow) event_recorder(std::nothrow, options));
    error = (made ? made->open(std::move(path)) : jfr::file_failure::of_memory()).code;
    return error ? nullptr : std::move(made);
  }

  // Closes the recording, but cannot report a failure: call close() for that.
  ~event_recorder() {
    if (file_.is_open()) static_cast<void>(try_close());
  }

  // Takes a name for the type, and one for each field. Throws std::invalid_argument for a name that
  // is taken or that the JDK reserves or rejects, and for text that is not UTF-8.
  template <event_value... Fields>
  [[nodiscard]] event_type<Fields...> declare(event_name name, field_for<Fields>... fields) {
    return add_event_type<Fields...>(std::move(name), std::move(fields)...).value_or_fail();
  }

  template <event_value... Fields>
  [[nodiscard]] std::optional<event_type<Fields...>> try_declare(event_name name,
                                                                 field_for<Fields>... fields) {
    return add_event_type<Fields...>(std::move(name), std::move(fields)...).value;
  }

  // A constant pool, whose entries have these fields. It takes names as declare() does.
  template <event_value... Fields>
  [[nodiscard]] event_pool<Fields...> declare_pool(event_name name, field_for<Fields>... fields) {
    return add_pool<Fields...>(std::move(name), std::move(fields)...).value_or_fail();
  }

  template <event_value... Fields>
  [[nodiscard]] std::optional<event_pool<Fields...>> try_declare_pool(event_name name,
                                                                      field_for<Fields>... fields) {
    return add_pool<Fields...>(std::move(name), std::move(fields)...).value;
  }

  // A string that events store as a short key. It is good for this recorder, and does not borrow
  // `text`. Throws std::invalid_argument unless the text is UTF-8.
  [[nodiscard]] event_string intern(std::string_view text) {
    return event_string::pooled(catalog_.intern(text).value_or_fail());
  }

  [[nodiscard]] std::optional<event_string> try_intern(std::string_view text) {
    return catalog_.intern(text).map(event_string::pooled).value;
  }

  // An entry of the pool, which events store as a short key. It borrows none of the values.
  template <class... Fields>
  [[nodiscard]] event_constant intern(const event_pool<Fields...>& pool,
                                      std::type_identity_t<Fields>... values) {
    return {pool.identity(), catalog_.intern(pool.identity(), values...).value_or_fail()};
  }

  template <class... Fields>
  [[nodiscard]] std::optional<event_constant> try_intern(const event_pool<Fields...>& pool,
                                                         std::type_identity_t<Fields>... values) {
    const auto constant = [&](std::uint64_t key) { return event_constant(pool.identity(), key); };
    return catalog_.intern(pool.identity(), values...).map(constant).value;
  }

  // Adds one chunk with the events recorded so far, if there is anything to add. If the file cannot
  // take it, counts them as lost and throws std::system_error; a later flush may succeed. A lack of
  // memory is the same, with std::bad_alloc.
  void flush() { file_.require(flush_in_turn()); }
  [[nodiscard]] std::error_code try_flush() noexcept { return flush_in_turn().code; }

  // Flushes for the last time, and closes the file even if that fails. Later events are lost.
  void close() { file_.require(close_in_turn()); }
  [[nodiscard]] std::error_code try_close() noexcept { return close_in_turn().code; }

  // Waits for a flush that is in progress.
  event_loss lost() {
    const std::lock_guard hold(lock_);
    if (!file_.is_open()) stream_.flush([&](auto events) { count_unwritten(events); });
    return total_loss();
  }

 private:
  static constexpr std::uint64_t data_loss_id = jfr::first_event_id;

  event_recorder(std::nothrow_t, const event_options& options) : stream_(options, std::nothrow) {}

  jfr::file_failure open(std::filesystem::path path) {
    const auto data_loss = try_declare<std::uint64_t, std::uint64_t, std::uint64_t>(
        {"fencepost.DataLoss", "Data Loss", "Events that are missing from this recording"},
        "events", {"bytes", event_unit::bytes}, "totalEvents");
    if (!data_loss || !stream_.is_whole()) return jfr::file_failure::of_memory();
    const jfr::chunk_time time = time_until(ticks_at(clock::now()));
    chunk_start_ = time.duration;
    jfr::file_failure failed = file_.create(std::move(path));
    if (!failed) failed = preface_.write(file_, catalog_.tables().metadata, time);
    if (failed) file_.abandon();
    return failed;
  }

  template <event_value... Fields>
  auto add_type(jfr::type_kind kind, event_name&& name, field_for<Fields>... fields) {
    std::array<jfr::declared_field, sizeof...(Fields)> declared{
        jfr::field_of<Fields>(std::move(fields))...};
    return catalog_.declare(kind, std::move(name), declared);
  }

  template <event_value... Fields>
  auto add_event_type(event_name name, field_for<Fields>... fields) {
    return add_type<Fields...>(jfr::type_kind::event, std::move(name), std::move(fields)...)
        .map([&](const jfr::declared_type* type) { return event_type<Fields...>(this, type); });
  }

  template <event_value... Fields>
  auto add_pool(event_name name, field_for<Fields>... fields) {
    static_assert(sizeof...(Fields) != 0, "a pool needs a field");
    return add_type<Fields...>(jfr::type_kind::pool, std::move(name), std::move(fields)...)
        .map([&](const jfr::declared_type* type) {
          return event_pool<Fields...>({&catalog_, type->id});
        });
  }

  static std::int64_t nanoseconds_of(auto time) noexcept {
    return std::chrono::duration_cast<std::chrono::nanoseconds>(time.time_since_epoch()).count();
  }

  std::int64_t ticks_at(clock::time_point time) const noexcept {
    return nanoseconds_of(time) - origin_;
  }

  jfr::chunk_time time_until(std::int64_t now) const noexcept {
    return {unix_origin_ + chunk_start_, chunk_start_, now - chunk_start_};
  }

  event_loss total_loss() const noexcept {
    const event_loss dropped = stream_.lost();
    return {dropped.events + unwritten_.events, dropped.bytes + unwritten_.bytes};
  }

  jfr::file_failure flush_in_turn() noexcept {
    const std::lock_guard hold(lock_);
    return drain(false);
  }

  jfr::file_failure close_in_turn() noexcept {
    const std::lock_guard hold(lock_);
    const jfr::file_failure failed = drain(true);
    if (!failed) return file_.close();
    file_.abandon();
    return failed;
  }

  jfr::file_failure drain(bool is_final) noexcept {
    jfr::file_failure failed;
    stream_.flush([&](std::span<const std::byte> events) {
      if (!file_.is_open()) return count_unwritten(events);
      if (events.empty() && !is_final && total_loss() == reported_) return;
      failed = write_chunk(events, is_final);
      if (failed) count_unwritten(events);
    });
    return failed;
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
  fallible::bytes loss_event(event_loss total, std::int64_t now) const noexcept {
    if (total == reported_) return {};
    fallible::bytes fields;
    encoding::write_compressed(fields, data_loss_id, now, std::int64_t{0},
                               total.events - reported_.events, total.bytes - reported_.bytes,
                               total.events);
    fallible::bytes event;
    event.write(encoding::padded(encoding::padded_size + fields.size()));
    event.append(fields);
    return event;
  }

  jfr::file_failure write_chunk(std::span<const std::byte> events, bool is_final) noexcept {
    const std::int64_t now = ticks_at(clock::now());
    const jfr::chunk_time time = time_until(now);
    const event_loss total = total_loss();
    const fallible::bytes loss = loss_event(total, now);
    const jfr::chunk_tables tables = catalog_.tables();
    const fallible::bytes chunk = jfr::make_chunk({events, loss}, tables, time, is_final);
    if (loss.failed() || chunk.failed()) return jfr::file_failure::of_memory();
    if (const jfr::file_failure failed = preface_.update(file_, tables.metadata)) return failed;
    if (tables.pools_hold_floats) {
      if (const jfr::file_failure failed = separate_chunks()) return failed;
    }
    if (const jfr::file_failure failed = file_.append(chunk, time)) return failed;
    reported_ = total;
    chunk_start_ = now;
    return {};
  }

  // A reader steps over the constants that it knows from the chunk before, and JDK 17 loses its
  // place if one holds a float or a double. After an empty chunk it knows none.
  jfr::file_failure separate_chunks() noexcept {
    const jfr::chunk_time time = time_until(chunk_start_);
    const fallible::bytes empty = jfr::make_placeholder(jfr::block_size, time);
    return empty.failed() ? jfr::file_failure::of_memory() : file_.append(empty, time);
  }

  event_stream stream_;
  event_catalog catalog_;
  // The wall clock is read once, so that setting it cannot reorder a recording.
  const std::int64_t unix_origin_ = nanoseconds_of(std::chrono::system_clock::now());
  const std::int64_t origin_ = nanoseconds_of(clock::now());

  mutex lock_;  // guards what follows
  jfr::chunk_file file_;
  jfr::preface preface_;
  std::int64_t chunk_start_ = 0;
  event_loss unwritten_;  // left the stream, but did not reach the file
  event_loss reported_;   // by DataLoss events in the file
};

// One thread's place in a recorder, which must outlive it. It may be moved.
class event_recorder::handle {
 public:
  // Throws std::length_error if the recorder already has max_writers handles.
  explicit handle(event_recorder& recorder) : recorder_(&recorder), writer_(recorder.stream_) {}

  // The same, but nothing in that case.
  static std::optional<handle> try_create(event_recorder& recorder) noexcept {
    std::optional<event_writer> writer = event_writer::try_create(recorder.stream_);
    if (!writer) return std::nullopt;
    return handle(recorder, std::move(*writer));
  }

  // An event that happens now. Returns false if it found no room, and is counted as lost. Throws
  // std::invalid_argument for another recorder's type, or another pool's constant.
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
    if (type.owner_ != recorder_) {
      detail::fail<std::invalid_argument>("event_recorder: the event type is another recorder's");
    }
    jfr::require_pools(*type.declared_, values...);
    const event_writer::reservation size = writer_.reserve(encoding::padded_size);
    encoding::write_compressed(writer_, type.declared_->id, recorder_->ticks_at(start),
                               nanoseconds_of(end) - nanoseconds_of(start), values...);
    // A longer event has found no room, and the commit counts it.
    if (writer_.size() <= event_stream::size_limit) {
      writer_.patch(size, encoding::padded(writer_.size()));
    }
    return writer_.commit();
  }

 private:
  handle(event_recorder& recorder, event_writer writer) noexcept
      : recorder_(&recorder), writer_(std::move(writer)) {}

  event_recorder* recorder_;
  event_writer writer_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
