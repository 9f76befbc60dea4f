// The encodings against a decoder, event_writer against a string, and what a recorder refuses.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fencepost/events.hpp>

namespace {

namespace encoding = fencepost::encoding;
using fencepost::event_recorder;
using fencepost::event_string;
using octets = std::vector<int>;

octets octets_of(std::span<const std::byte> bytes) {
  octets values;
  for (const std::byte each : bytes) values.push_back(std::to_integer<int>(each));
  return values;
}

octets string_octets(event_string text) {
  encoding::byte_vector out;
  text.write_to(out);
  return octets_of(out.bytes);
}

// Also checks that the flags end the number at its last byte.
std::uint64_t decode_compressed(const octets& bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i < 8) RC_ASSERT((bytes[i] >= 0x80) == (i + 1 < bytes.size()));
    value |= static_cast<std::uint64_t>(i < 8 ? bytes[i] & 0x7F : bytes[i]) << (7 * i);
  }
  return value;
}

template <class T>
void check_encodings(std::uint64_t bits) {
  const auto value = static_cast<T>(bits);
  const std::uint64_t extended = static_cast<std::make_unsigned_t<T>>(value);
  const octets packed = octets_of(encoding::compressed(value));
  RC_ASSERT(decode_compressed(packed) == extended);
  RC_ASSERT(packed.size() == 1U || packed.back() != 0);
  std::uint64_t natural = 0;
  for (const int each : octets_of(encoding::big_endian(value))) natural = natural << 8 | each;
  RC_ASSERT(natural == extended);
  RC_ASSERT(encoding::big_endian(value).size() == sizeof(T));
}

std::string random_letters(std::size_t size) {
  return *rc::gen::container<std::string>(size, rc::gen::inRange('a', 'z'));
}

// Writes pieces and reservations, patches some of those, and returns what the event should be.
std::string build_random_event(fencepost::event_writer& writer) {
  std::string event;
  std::vector<fencepost::event_writer::reservation> places;
  for (int pieces = *rc::gen::inRange(0, 6); pieces > 0; --pieces) {
    const std::string piece = random_letters(*rc::gen::inRange<std::size_t>(0, 12));
    if (*rc::gen::arbitrary<bool>()) {
      places.push_back(writer.reserve(piece.size()));
      event.append(piece.size(), '\0');
    } else {
      writer.write(std::as_bytes(std::span(piece)));
      event += piece;
    }
  }
  for (const auto& place : places) {
    if (*rc::gen::arbitrary<bool>()) continue;
    const std::string patch = random_letters(place.size);
    writer.patch(place, std::as_bytes(std::span(patch)));
    event.replace(place.offset, place.size, patch);
  }
  RC_ASSERT(writer.size() == event.size());
  return event;
}

std::string flushed_text(fencepost::event_stream& stream) {
  std::string text;
  stream.flush([&](std::span<const std::byte> events) {
    for (const std::byte each : events) text += static_cast<char>(each);
  });
  return text;
}

template <class Error = std::invalid_argument>
void expect_refusal(std::string_view words, auto&& call) {
  try {
    static_cast<void>(call());
    ADD_FAILURE() << "nothing was thrown for: " << words;
  } catch (const Error& error) {
    EXPECT_NE(std::string_view(error.what()).find(words), std::string_view::npos) << error.what();
  }
}

}  // namespace

TEST(events, numbers_have_the_formats_bytes) {
  EXPECT_EQ(octets_of(encoding::compressed(300)), (octets{0xAC, 0x02}));
  EXPECT_EQ(octets_of(encoding::padded(300)), (octets{0xAC, 0x82, 0x80, 0x00}));
  EXPECT_EQ(octets_of(encoding::padded(encoding::padded_max)), (octets{0xFF, 0xFF, 0xFF, 0x7F}));
  EXPECT_EQ(octets_of(encoding::compressed(-1)), (octets{0xFF, 0xFF, 0xFF, 0xFF, 0x0F}));
  EXPECT_EQ(octets_of(encoding::compressed(std::int64_t{-1})), octets(9, 0xFF));
  EXPECT_EQ(octets_of(encoding::big_endian(-2.0F)), (octets{0xC0, 0, 0, 0}));
  EXPECT_EQ(octets_of(encoding::big_endian(1.0)), (octets{0x3F, 0xF0, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(octets_of(encoding::big_endian(true)), octets{1});
  EXPECT_THROW(encoding::padded(encoding::padded_max + 1), std::out_of_range);
}

TEST(events, strings_have_the_formats_bytes) {
  EXPECT_EQ(string_octets(nullptr), octets{0});
  EXPECT_EQ(string_octets(static_cast<const char*>(nullptr)), octets{0});
  EXPECT_EQ(string_octets(""), octets{1});
  EXPECT_EQ(string_octets(u""), octets{1});
  EXPECT_EQ(string_octets(event_string::pooled(300)), (octets{2, 0xAC, 0x02}));
  EXPECT_EQ(string_octets("é"), (octets{3, 2, 0xC3, 0xA9}));
  EXPECT_EQ(string_octets(u"aé"), (octets{4, 2, 'a', 0xE9, 0x01}));
  EXPECT_EQ(string_octets(event_string::latin1("\xE9")), (octets{5, 1, 0xE9}));
}

TEST(events, values_have_the_bytes_of_the_chosen_integers) {
  const auto expect = [](const auto& value, const octets& compressed, const octets& big_endian) {
    encoding::byte_vector small;
    encoding::write_compressed(small, value);
    EXPECT_EQ(octets_of(small.bytes), compressed);
    encoding::byte_vector wide;
    encoding::write_big_endian(wide, value);
    EXPECT_EQ(octets_of(wide.bytes), big_endian);
  };
  expect(300, {0xAC, 2}, {0, 0, 1, 0x2C});
  expect(std::int8_t{-1}, {0xFF}, {0xFF});
  expect(std::uint8_t{200}, {0xC8, 1}, {0xC8});
  expect(true, {1}, {1});
  expect(-2.0F, {0xC0, 0, 0, 0}, {0xC0, 0, 0, 0});
  expect(std::chrono::nanoseconds(5), {5}, {0, 0, 0, 0, 0, 0, 0, 5});
  expect(nullptr, {0}, {0});
  expect("a", {3, 1, 'a'}, {3, 0, 0, 0, 1, 'a'});
  expect(u"é", {4, 1, 0xE9, 1}, {4, 0, 0, 0, 1, 0, 0xE9});
  expect(event_string::pooled(5), {2, 5}, {2, 0, 0, 0, 0, 0, 0, 0, 5});
  expect(std::vector<std::int16_t>{1, 300}, {2, 1, 0xAC, 2}, {0, 0, 0, 2, 0, 1, 1, 0x2C});
  expect(std::vector<int>{}, {0}, {0, 0, 0, 0});
  expect(encoding::short_string(""), {0, 0}, {0, 0});
  expect(encoding::short_string("é"), {0, 2, 0xC3, 0xA9}, {0, 2, 0xC3, 0xA9});
  for (const int length : {0x102, 0xFFFF}) {
    octets bytes(2 + length, 'x');
    bytes[0] = length >> 8;
    bytes[1] = length & 0xFF;
    expect(encoding::short_string(std::string(length, 'x')), bytes, bytes);
  }
  EXPECT_THROW(encoding::short_string(std::string(0x10000, 'x')), std::length_error);
  EXPECT_THROW(encoding::count<encoding::integers::big_endian>(1ULL << 32), std::length_error);
}

RC_GTEST_PROP(events, a_pool_numbers_its_distinct_values_in_order, ()) {
  event_recorder to("/dev/null", {.max_writers = 1, .backlog_size = 0});
  const auto pool = to.declare_pool<event_string, fencepost::event_array<int>>("A", "a", "b");
  std::map<std::pair<std::string, std::vector<int>>, std::uint64_t> keys;
  for (int left = *rc::gen::inRange(0, 100); left > 0; --left) {
    const std::string text = random_letters(*rc::gen::inRange<std::size_t>(0, 2));
    const std::vector<int> numbers(*rc::gen::inRange<std::size_t>(0, 3), *rc::gen::element(0, -1));
    const std::uint64_t key = keys.try_emplace({text, numbers}, keys.size() + 1).first->second;
    RC_ASSERT(to.intern(pool, text, numbers).key() == key);
  }
}

RC_GTEST_PROP(events, integers_decode_to_themselves, ()) {
  const auto shift = *rc::gen::resize(100, rc::gen::inRange(0, 64));
  const std::uint64_t bits = *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()) >> shift;
  check_encodings<std::int8_t>(bits);
  check_encodings<std::int16_t>(bits);
  check_encodings<std::int32_t>(bits);
  check_encodings<std::uint32_t>(bits);
  check_encodings<std::int64_t>(bits);
  check_encodings<std::int64_t>(~bits);
  const std::uint64_t small = bits & encoding::padded_max;
  RC_ASSERT(encoding::padded(small).size() == 4U);
  RC_ASSERT(decode_compressed(octets_of(encoding::padded(small))) == small);
}

RC_GTEST_PROP(events, a_stream_delivers_exactly_what_was_committed, ()) {
  const auto buffer = *rc::gen::inRange<std::size_t>(1, 40);
  const auto backlog = *rc::gen::element<std::size_t>(0, 7, 30, 100, 10'000);
  fencepost::event_stream stream(
      {.max_writers = 1, .buffer_size = buffer, .backlog_size = backlog});
  fencepost::event_writer writer(stream);
  std::string pending;
  fencepost::event_loss lost;
  for (int events = *rc::gen::inRange(0, 30); events > 0; --events) {
    const std::string event = build_random_event(writer);
    const bool had_room = backlog == 10'000 || (pending.empty() && event.size() <= buffer);
    if (*rc::gen::element(true, false, false)) {
      RC_ASSERT(flushed_text(stream) == pending);
      pending.clear();
    }
    if (*rc::gen::element(true, false, false, false, false)) {
      writer.cancel();
    } else if (writer.commit()) {
      pending += event;
    } else {
      RC_ASSERT(!had_room);
      lost = {lost.events + 1, lost.bytes + event.size()};
    }
  }
  RC_ASSERT(flushed_text(stream) == pending);
  RC_ASSERT(stream.lost() == lost);
  // No path leaks budget or mints it.
  const std::size_t largest = std::max(buffer, backlog);
  static_cast<void>(writer.reserve(largest + 1));
  RC_ASSERT(!writer.commit());
  static_cast<void>(writer.reserve(largest));
  RC_ASSERT(writer.commit());
}

TEST(events, a_patch_cannot_leave_its_reservation) {
  fencepost::event_stream stream;
  fencepost::event_writer writer(stream);
  const auto place = writer.reserve(1);
  EXPECT_THROW(writer.patch(place, encoding::compressed(300)), std::out_of_range);
  writer.patch(place, encoding::compressed('a'));
  writer.commit();
  EXPECT_THROW(writer.patch(place, encoding::compressed('b')), std::out_of_range);
  static_cast<void>(writer.reserve(1));
  static_cast<void>(writer.reserve(std::numeric_limits<std::size_t>::max()));
  EXPECT_FALSE(writer.commit());
  EXPECT_EQ(flushed_text(stream), "a");
}

TEST(events, bad_options_and_paths_are_refused) {
  using fencepost::event_stream;
  expect_refusal("max_writers is 0", [] { event_stream({.max_writers = 0}); });
  expect_refusal("buffer_size is 0", [] { event_stream({.buffer_size = 0}); });
  expect_refusal("buffer_size is", [] { event_stream({.buffer_size = 1U << 27}); });
  expect_refusal("backlog_size is", [] { event_stream({.backlog_size = 1U << 28}); });
  expect_refusal<std::system_error>("cannot create recording '/dev/null/a.jfr'",
                                    [] { event_recorder("/dev/null/a.jfr"); });
  expect_refusal<std::system_error>("'/dev/full': No space", [] { event_recorder("/dev/full"); });
}

TEST(events, bad_declarations_are_refused) {
  event_recorder to("/dev/null");
  const auto type = to.declare<>("gc.Taken");
  for (const char* name : {"gc.Taken", "fencepost.DataLoss"}) {
    expect_refusal("already declared", [&] { return to.declare<>(name); });
  }
  for (const char* name : {"", "a b", "1a", "a..b", "a.", ".a", "a-b", "é"}) {
    expect_refusal("must be ASCII letters", [&] { return to.declare<>(name); });
    expect_refusal("must be ASCII letters", [&] { return to.declare<int>("A", name); });
  }
  expect_refusal("'long' is a Java keyword", [&] { return to.declare<>("long"); });
  expect_refusal("are the JDK's", [&] { return to.declare<>("java.lang.String"); });
  expect_refusal("field 'duration'", [&] { return to.declare<int>("A", "duration"); });
  expect_refusal("two fields called 'x'", [&] { return to.declare<int, int>("A", "x", "x"); });
  expect_refusal("only an integer", [&] {
    return to.declare<bool>("A", {"x", fencepost::event_unit::bytes});
  });
  expect_refusal("only an integer", [&] {
    return to.declare<fencepost::event_array<int>>("A", {"x", fencepost::event_unit::bytes});
  });
  for (const char* text : {"a\xFF", "a\x80", "a\xC3", "a\xC3(", "a\xC0\x80", "a\xE0\x9F\xBF",
                           "a\xED\xA0\x80", "a\xF4\x90\x80\x80"}) {
    expect_refusal("name is not valid UTF-8 at byte 1", [&] { return to.declare<>(text); });
    expect_refusal("label is not valid UTF-8", [&] { return to.declare<>({"A", text}); });
    expect_refusal("description is not valid", [&] { return to.declare<>({"A", "", text}); });
    expect_refusal("pooled string is not valid", [&] { return to.intern(text); });
  }
  EXPECT_NO_THROW(static_cast<void>(to.declare<>({"A", "é€\xF4\x8F\xBF\xBF"})));
  event_recorder other("/dev/null");
  expect_refusal("another recorder's", [&] { return event_recorder::handle(other).record(type); });
}

TEST(events, constants_must_be_from_their_fields_pool) {
  using fencepost::event_constant;
  event_recorder to("/dev/null");
  event_recorder other("/dev/null");
  const auto pool = to.declare_pool<int>("Pool", "x");
  const auto foreign = other.declare_pool<int>("Pool", "x");
  const auto twin = to.declare_pool<int>("Twin", "x");
  expect_refusal("pool 'Pool' is already declared",
                 [&] { return to.declare_pool<int>("Pool", "x"); });
  expect_refusal("already declared", [&] { return to.declare<>("Pool"); });
  expect_refusal("needs its pool", [&] { return to.declare<event_constant>("A", "x"); });
  expect_refusal("only an event_constant", [&] { return to.declare<int>("A", {"x", pool}); });
  expect_refusal("another recorder's", [&] {
    return to.declare<event_constant>("A", {"x", foreign});
  });
  expect_refusal("another recorder's", [&] { return to.intern(foreign, 1); });

  const auto type = to.declare<event_constant, fencepost::event_array<event_constant>>(
      "A", {"one", twin}, {"many", pool});
  const auto outer = to.declare_pool<event_constant>("Outer", {"inner", pool});
  event_recorder::handle own(to);
  const event_constant right = to.intern(pool, 1);
  for (const event_constant& wrong : {to.intern(twin, 1), other.intern(foreign, 1)}) {
    expect_refusal("field 'many': the constant is another pool's", [&] {
      return own.record(type, {}, std::array{right, wrong});
    });
    expect_refusal("field 'inner'", [&] { return to.intern(outer, wrong); });
  }
  expect_refusal("field 'one'", [&] { return own.record(type, right, {}); });
  EXPECT_TRUE(own.record(type, to.intern(twin, 1), std::array{right, event_constant()}));
}

TEST(events, limits_and_bad_paths_are_reported_by_the_try_forms) {
  std::error_code error;
  EXPECT_FALSE(event_recorder::try_create("/dev/full", error));
  EXPECT_EQ(error, std::errc::no_space_on_device);
  const auto to = event_recorder::try_create("/dev/null", error, {.max_writers = 1});
  ASSERT_TRUE(to && !error);
  std::optional<event_recorder::handle> own = event_recorder::handle::try_create(*to);
  EXPECT_TRUE(own);
  EXPECT_FALSE(event_recorder::handle::try_create(*to));
  own.reset();
  EXPECT_TRUE(event_recorder::handle::try_create(*to));

  const auto pool = to->declare_pool<event_string>("Pool", "text");
  const std::string text(fencepost::event_catalog::text_limit, 'x');
  EXPECT_FALSE(to->try_intern(pool, text));
  expect_refusal<std::length_error>("limited to", [&] { return to->intern(pool, text); });
  EXPECT_EQ(to->intern(pool, "x").key(), 1U);
}

TEST(events, a_writer_moves_with_its_unfinished_event) {
  fencepost::event_stream stream({.max_writers = 2, .buffer_size = 2});
  fencepost::event_writer first(stream);
  fencepost::event_writer second(stream);
  for (const std::string_view text : {"a", "larger than a buffer"}) {
    first.write(encoding::big_endian('>'));
    first.commit();
    first.write(std::as_bytes(std::span(text)));
    static_cast<void>(second.reserve(1));
    second = std::move(first);
    first = fencepost::event_writer(stream);  // The assignment has freed a buffer.
    EXPECT_TRUE(second.commit());
    EXPECT_EQ(flushed_text(stream), '>' + std::string(text));
  }
}

TEST(events, events_after_close_are_counted) {
  event_recorder recorder("/dev/null");
  const auto type = recorder.declare<event_string>("A", "text");
  event_recorder::handle own(recorder);
  own.record(type, "kept");
  recorder.close();
  own.record(type, std::string(300, 'x'));
  own.record(type, "late");
  EXPECT_EQ(recorder.lost().events, 2U);
}
