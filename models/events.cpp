// Models of event_stream, event_writer and a recorder's catalog, from <fencepost/events.hpp>.
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fencepost/events/catalog.hpp>
#include <fencepost/events/stream.hpp>
#include <fencepost/events/writer.hpp>
#include <fencepost/model.hpp>

namespace {

using fencepost::check;
using fencepost::event_stream;
using fencepost::event_writer;
using fencepost::parallel;
using fencepost::parallel_n;
using fencepost::reach;

std::span<const std::byte> bytes_of_text(std::string_view text) {
  return std::as_bytes(std::span(text));
}

// Writes a byte at a time, so that the buffer can fill in mid-event.
bool emit(event_writer& writer, std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) writer.write(bytes_of_text(text.substr(i, 1)));
  return writer.commit();
}

// A small stream, and all that has been flushed from it.
struct tape {
  tape(std::size_t writers, std::size_t buffer, std::size_t backlog)
      : stream({.max_writers = writers, .buffer_size = buffer, .backlog_size = backlog}) {}

  std::string flush() {
    std::string batch;
    stream.flush([&](std::span<const std::byte> events) {
      for (const std::byte each : events) batch += static_cast<char>(each);
      delivered.set(delivered.get() + batch);
    });
    return batch;
  }

  std::string finish() {
    flush();
    return delivered.get();
  }

  event_stream stream;
  fencepost::cell<std::string> delivered;
};

}  // namespace

FENCEPOST_MODEL(events, flush_sees_whole_events, .must_reach = {"none", "first", "both"},
                .claim = "A flush sees whole events only, and what came before their commits.") {
  tape out(1, 4, 0);
  event_writer writer(out.stream);
  fencepost::cell<int> earlier{0};
  parallel(
      [&] {
        earlier.set(7);
        emit(writer, "ab");
        emit(writer, "cd");
      },
      [&] {
        const std::string seen = out.flush();
        check(seen.empty() || seen == "ab" || seen == "abcd", "only whole events are visible");
        check(seen.empty() || earlier.get() == 7, "a commit publishes earlier writes");
        reach(seen.empty() ? "none" : seen == "ab" ? "first" : "both");
      });
  check(out.finish() == "abcd", "each event arrives once");
}

FENCEPOST_MODEL(events, full_buffer_slides_the_event, .must_reach = {"before", "after"},
                .check_leaks = true,
                .claim = "A buffer that fills in mid-event loses and repeats nothing.") {
  tape out(1, 3, 8);
  event_writer writer(out.stream);
  emit(writer, "a");
  parallel([&] { check(emit(writer, "bcd"), "there is room"); },
           [&] {
             const std::string seen = out.flush();
             check(seen == "a" || seen == "abcd", "a flush finds every earlier commit, whole");
             reach(seen == "a" ? "before" : "after");
           });
  check(out.finish() == "abcd", "each event arrives once, in order");
}

FENCEPOST_MODEL(events, patch_follows_the_event, .must_reach = {"seen"},
                .claim = "A patch lands in its event after a move, and before a flush sees it.") {
  tape out(1, 2, 8);
  event_writer writer(out.stream);
  emit(writer, "a");
  parallel(
      [&] {
        const event_writer::reservation size = writer.reserve(1);
        writer.write(bytes_of_text("b"));
        writer.patch(size, bytes_of_text("2"));
        writer.commit();
      },
      [&] {
        if (out.flush() != "a") reach("seen");
      });
  check(out.finish() == "a2b", "the reservation holds the patch");
}

FENCEPOST_MODEL(events, large_event_keeps_its_place, .must_reach = {"up to the large one", "all"},
                .relacy_preemptions = 3, .check_leaks = true,
                .claim = "An event larger than the buffer arrives between its neighbours.") {
  tape out(1, 1, 8);
  event_writer writer(out.stream);
  parallel(
      [&] {
        for (const char* text : {"a", "BCD", "e"}) check(emit(writer, text), "there is room");
      },
      [&] {
        const std::string seen = out.flush();
        if (seen == "aBCD") reach("up to the large one");
        if (seen == "aBCDe") reach("all");
      });
  check(out.finish() == "aBCDe", "the writer's order is kept");
}

FENCEPOST_MODEL(events, delivered_or_counted, .must_reach = {"lost", "none lost"}, .spurious = 0,
                .check_leaks = true,
                .claim = "With a full backlog, an event arrives once or is counted as lost.") {
  tape out(1, 1, 1);
  event_writer writer(out.stream);
  std::string committed;
  fencepost::event_loss early;
  parallel(
      [&] {
        for (const char* text : {"a", "b", "c"}) committed += emit(writer, text) ? text : "";
      },
      [&] {
        out.flush();
        early = out.stream.lost();
      });
  check(out.finish() == committed, "exactly the events whose commit succeeded arrive");
  const std::size_t missing = 3 - committed.size();
  check(out.stream.lost() == fencepost::event_loss{missing, missing}, "the others are counted");
  check(early.events <= missing && early.bytes <= missing, "a racing count only lags");
  reach(missing != 0 ? "lost" : "none lost");
}

FENCEPOST_MODEL(events, writers_share_the_budget, .must_reach = {"first wins", "second wins"},
                .relacy_preemptions = 3, .check_leaks = true,
                .claim = "Racing writers never overdraw the backlog, and a flush restores it.") {
  tape out(2, 1, 2);
  parallel_n(2, [&](int self) {
    event_writer writer(out.stream);
    if (emit(writer, self == 0 ? "ab" : "cd")) reach(self == 0 ? "first wins" : "second wins");
  });
  check(out.flush().size() == 2 && out.stream.lost().events == 1, "exactly one event fits");
  event_writer writer(out.stream);
  check(emit(writer, "ef"), "the whole budget is back");
}

// A flush of the idle buffer takes the busy one's blocks without holding the busy one's lock.
FENCEPOST_MODEL(events, order_survives_another_buffer, .must_reach = {"seen"},
                .relacy_preemptions = 4, .check_leaks = true,
                .claim = "A block that is collected with another buffer is whole and in order.") {
  tape out(2, 1, 4);
  const event_writer idle(out.stream);
  event_writer busy(out.stream);
  emit(busy, "a");
  parallel([&] { emit(busy, "b"); },
           [&] {
             if (out.flush() == "ab") reach("seen");
           });
  check(out.finish() == "ab", "the writer's order is kept");
}

FENCEPOST_MODEL(events, buffer_passes_between_writers, .must_reach = {"passed"},
                .claim = "A new writer continues where the buffer's last writer stopped.") {
  tape out(1, 2, 0);
  auto first = std::make_unique<event_writer>(out.stream);
  std::string expected = "a";
  parallel(
      [&] {
        emit(*first, "a");
        first->write(bytes_of_text("x"));
        first.reset();
      },
      [&] {
        try {
          event_writer second(out.stream);
          emit(second, "b");
          expected = "ab";
          reach("passed");
        } catch (const std::length_error&) {  // The first writer still has the buffer.
        }
      });
  check(out.finish() == expected, "committed events stay, and the unfinished one goes");
}

FENCEPOST_MODEL(events, free_buffer_is_found, .must_reach = {"both replaced"},
                .claim = "No writer is refused while fewer than max_writers are alive.") {
  tape out(2, 1, 0);
  std::array writers{std::make_unique<event_writer>(out.stream),
                     std::make_unique<event_writer>(out.stream)};
  parallel_n(2, [&](int self) {
    writers[self].reset();
    writers[self] = std::make_unique<event_writer>(out.stream);
  });
  reach("both replaced");
}

FENCEPOST_MODEL(events, flushes_take_turns, .must_reach = {"shared"},
                .claim = "Racing flushes deliver each event once, and in order.") {
  tape out(1, 1, 2);
  event_writer writer(out.stream);
  emit(writer, "a");
  const auto flush = [&] {
    if (out.flush() == "b") reach("shared");
  };
  parallel([&] { emit(writer, "b"); }, flush, flush);
  check(out.finish() == "ab", "each event arrives once, in order");
}

// In this model and the next, a writer that waited would be a deadlock.
FENCEPOST_MODEL(events, commit_passes_a_stopped_flusher, .must_reach = {"flusher holds the lock"},
                .claim = "A commit does not wait, even for a flusher that is inside its buffer.") {
  const auto buffer = fencepost::event_buffer::try_create(1);
  fencepost::atomic<bool> committed{false};
  const auto is_committed = [&] {
    return committed.load(fencepost::order<"model.events.await", std::memory_order_relaxed>);
  };
  parallel(
      [&] {
        buffer->bytes().set(buffer->pos(), std::byte{1});
        buffer->commit(1);
        committed.store(true, fencepost::order<"model.events.tell", std::memory_order_relaxed>);
      },
      [&] {
        buffer->flush([&](const auto&, std::size_t, std::size_t count) {
          if (count == 0) reach("flusher holds the lock");
          fencepost::spin_until(is_committed);
        });
      });
}

FENCEPOST_MODEL(events, full_buffer_passes_a_stopped_sink, .must_reach = {"sink came first"},
                .claim = "A writer whose buffer is full does not wait for a sink.") {
  tape out(1, 1, 2);
  event_writer writer(out.stream);
  emit(writer, "a");
  fencepost::atomic<bool> committed{false};
  parallel(
      [&] {
        check(emit(writer, "b"), "there is room");
        committed.store(true, fencepost::order<"model.events.tell", std::memory_order_relaxed>);
      },
      [&] {
        out.stream.flush([&](std::span<const std::byte> events) {
          if (events.size() == 1) reach("sink came first");
          fencepost::spin_until([&] {
            return committed.load(
                fencepost::order<"model.events.await", std::memory_order_relaxed>);
          });
        });
      });
}

FENCEPOST_MODEL(events, moved_writer_keeps_its_buffer, .must_reach = {"refused", "admitted"},
                .claim = "A writer that moves keeps its buffer, and gives it up once.") {
  tape out(1, 2, 0);
  std::optional<event_writer> first = event_writer::try_create(out.stream);
  first->write(bytes_of_text("a"));
  bool admitted = false;
  parallel(
      [&] {
        event_writer moved(std::move(*first));
        first.reset();
        moved.commit();
      },
      [&] {
        std::optional<event_writer> second = event_writer::try_create(out.stream);
        admitted = second && emit(*second, "b");
        reach(admitted ? "admitted" : "refused");
      });
  check(out.finish() == (admitted ? "ab" : "a"), "the second writer comes after the first");
}

FENCEPOST_MODEL(events, racing_constants_share_a_key, .must_reach = {"own first", "shared first"},
                .check_leaks = true,
                .claim = "Threads that add one constant get one key, while a type is declared.") {
  namespace jfr = fencepost::jfr;
  fencepost::event_catalog catalog;
  std::array fields{jfr::field_of<int>("x")};
  const jfr::pool_identity pool{
      &catalog, catalog.declare(jfr::type_kind::pool, "P", fields).value_or_fail()->id};
  const auto key_of = [&](int value) { return catalog.intern(pool, value).value_or_fail(); };
  std::array<std::uint64_t, 2> shared{};
  std::uint64_t own = 0;
  parallel([&] { shared[0] = key_of(7); },
           [&] {
             catalog.declare(jfr::type_kind::event, "E", {}).value_or_fail();
             own = key_of(8);
             shared[1] = key_of(7);
           });
  check(shared[0] == shared[1] && own + shared[0] == 3, "the keys are 1 and 2");
  reach(own == 1 ? "own first" : "shared first");
}

FENCEPOST_MODEL(events, shared_writer_races, .expect = "data-race",
                .claim = "Two threads that use one writer race on its buffer.") {
  tape out(1, 2, 0);
  event_writer writer(out.stream);
  const event_writer::reservation place = writer.reserve(1);
  parallel_n(2, [&](int) { writer.patch(place, bytes_of_text("a")); });
}

FENCEPOST_MODEL(events, one_writer_too_many_throws, .expect = "exception",
                .claim = "A writer beyond max_writers is refused.") {
  tape out(1, 1, 0);
  parallel_n(2, [&](int) { const event_writer writer(out.stream); });
}

FENCEPOST_MODEL(events, flush_inside_a_sink_deadlocks, .expect = "deadlock",
                .claim = "Sinks that flush each other's streams deadlock.") {
  tape left(1, 1, 0);
  tape right(1, 1, 0);
  parallel([&] { left.stream.flush([&](auto) { right.flush(); }); },
           [&] { right.stream.flush([&](auto) { left.flush(); }); });
}
