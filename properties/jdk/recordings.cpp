// What event_recorder writes, as the JDK's own tool reads it back.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <limits>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <fencepost/events.hpp>

#include "tool.hpp"

namespace {

namespace jdk = fencepost::jdk;
using fencepost::event_array;
using fencepost::event_constant;
using fencepost::event_recorder;
using fencepost::event_string;
using nlohmann::json;
using namespace std::chrono_literals;

// If positive, the process is killed before that write to a recording, counting from 1.
int fatal_write = 0;

// The events' values, by type, in the order of the file.
std::map<std::string, json> read_json(const std::filesystem::path& file) {
  const json document = json::parse(jdk::read("print --json", file));
  std::map<std::string, json> events;
  for (const json& event : document.at("recording").at("events")) {
    events[event.at("type")].push_back(event.at("values"));
  }
  return events;
}

// The same, and the other two commands must agree.
std::map<std::string, json> read_back(const std::filesystem::path& file,
                                      const std::vector<std::string>& in_text = {}) {
  std::map<std::string, json> events = read_json(file);
  const std::string text = jdk::read("print", file) + jdk::read("summary", file);
  for (const auto& [type, values] : events) {
    EXPECT_NE(text.find(type + " {"), std::string::npos) << type;
    const std::size_t row = text.rfind("\n " + type + " ");
    EXPECT_EQ(std::stoul(text.substr(row + type.size() + 2)), values.size()) << type;
  }
  for (const std::string& part : in_text) EXPECT_NE(text.find(part), std::string::npos) << part;
  return events;
}

json column(const json& events, const char* field) {
  json values = json::array();
  for (const json& event : events) values.push_back(event.at(field));
  return values;
}

std::vector<std::string> chunks_of(const std::filesystem::path& file) {
  std::ifstream input(file, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(input), {});
  std::vector<std::string> chunks;
  for (std::size_t at = 0; at < bytes.size(); at += chunks.back().size()) {
    std::size_t size = 0;
    for (const char each : bytes.substr(at + 8, 8))
      size = size << 8 | static_cast<unsigned char>(each);
    chunks.push_back(bytes.substr(at, std::max<std::size_t>(size, 1)));
  }
  return chunks;
}

// The event types that the first chunk declares, which are all that `jfr view` knows.
std::string summary_of_first_chunk(const std::filesystem::path& file) {
  const jdk::scratch_file alone("first");
  std::ofstream(alone.path) << chunks_of(file).front();
  return jdk::read("summary", alone.path);
}

// Declares a type, fills a chunk with it, and returns the values as JSON.
template <class T>
json record_each(event_recorder& recorder, const char* name, std::initializer_list<T> values) {
  const auto type = recorder.declare<T, int>(name, "value", "next");
  event_recorder::handle own(recorder);
  json shown;
  for (const T& value : values) {
    EXPECT_TRUE(own.record(type, value, 42));
    if constexpr (std::is_arithmetic_v<T>) shown.push_back(value);
  }
  recorder.flush();
  return shown;
}

template <class T>
json record_extremes(event_recorder& recorder, const char* name) {
  using limits = std::numeric_limits<T>;
  return record_each<T>(recorder, name,
                        {limits::lowest(), limits::min(), limits::max(), T(0), T(-1), T(127)});
}

// Writes chunks of one event of several blocks, and tells `progress` of each that is finished.
[[noreturn]] void record_until_killed(const std::filesystem::path& file, int run, int progress) {
  event_recorder recorder(file);
  const auto type = recorder.declare<int, int, event_string>("test.Step", "run", "step", "text");
  event_recorder::handle own(recorder);
  for (int step = 0; step < 100; ++step) {
    if (step == 1) static_cast<void>(recorder.declare<>("test.Late"));
    own.record(type, run, step, std::string(5000, 'x'));
    recorder.flush();
    if (write(progress, "+", 1) != 1) break;
  }
  _exit(1);
}

// Returns how many chunks the child finished before `signal` ended it.
template <class Prepare>
std::size_t record_in_child(const std::filesystem::path& file, int run, int signal,
                            Prepare prepare) noexcept {
  std::array<int, 2> ends{};
  EXPECT_EQ(pipe(ends.data()), 0);
  const pid_t child = fork();
  if (child == 0) {
    prepare();
    record_until_killed(file, run, ends[1]);
  }
  close(ends[1]);
  std::size_t finished = 0;
  for (char mark = 0; read(ends[0], &mark, 1) == 1;) ++finished;
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == signal) << "run " << run;
  return finished;
}

void set_limit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(value, limit.rlim_max);
  setrlimit(resource, &limit);
}

}  // namespace

// The linker sends fseek here. A recorder seeks before each write.
extern "C" int __real_fseek(std::FILE* file, long offset, int origin);
extern "C" int __wrap_fseek(std::FILE* file, long offset, int origin) {
  if (fatal_write > 0 && --fatal_write == 0) std::raise(SIGKILL);
  return __real_fseek(file, offset, origin);
}

TEST(jdk, every_value_comes_back) {
  const jdk::scratch_file file("values");
  event_recorder to(file.path, {.buffer_size = 48});
  std::map<std::string, json> expected;
  expected["test.I8"] = record_extremes<std::int8_t>(to, "test.I8");
  expected["test.U8"] = record_extremes<std::uint8_t>(to, "test.U8");
  expected["test.I16"] = record_extremes<std::int16_t>(to, "test.I16");
  expected["test.U16"] = record_extremes<std::uint16_t>(to, "test.U16");
  expected["test.I32"] = record_extremes<std::int32_t>(to, "test.I32");
  expected["test.U32"] = record_extremes<std::uint32_t>(to, "test.U32");
  expected["test.I64"] = record_extremes<std::int64_t>(to, "test.I64");
  expected["test.U64"] = record_extremes<std::uint64_t>(to, "test.U64");
  expected["test.Double"] = record_extremes<double>(to, "test.Double");
  expected["test.Bool"] = record_each<bool>(to, "test.Bool", {true, false});
  using floats = std::numeric_limits<float>;
  record_each<float>(
      to, "test.Float",
      {-0.1F, floats::max(), floats::denorm_min(), floats::infinity(), floats::quiet_NaN()});
  expected["test.Float"] = {-0.1, 3.4028235E38, 1.4E-45, nullptr, nullptr};
  record_each<char16_t>(to, "test.Char", {u'a', u'€'});
  expected["test.Char"] = {"a", "€"};
  record_each<std::chrono::nanoseconds>(to, "test.Span", {1ns, 90s});
  expected["test.Span"] = {"PT0.000000001S", "PT1M30S"};
  const event_string early = to.intern("pooled ü");
  record_each<event_string>(to, "test.Pooled", {early});
  expected["test.Pooled"] = json::array({"pooled ü"});
  const std::string large(100'000, 'L');
  record_each<event_string>(
      to, "test.Text",
      {nullptr, "", "é€😀", std::string_view("\"\\\n\0<", 5), u"ü€😀",
       event_string::latin1("\xE9\xFF"), large, early, to.intern("late"), to.intern("")});
  expected["test.Text"] = {
      nullptr, "", "é€😀", std::string("\"\\\n\0<", 5), "ü€😀", "éÿ", large, "pooled ü", "late", ""};
  const auto pause = to.declare<std::int64_t, std::uint64_t>(
      {"test.Pause", "Paüse"}, {"moved", fencepost::event_unit::bytes},
      {"at", fencepost::event_unit::address});
  const auto start = fencepost::clock::now();
  event_recorder::handle(to).record_between(pause, start, start + 3ms, 2048, 0xDEADBEEF);
  to.close();

  auto events = read_back(file.path, {"Chunks: 17", "duration = 3.00 ms", "moved = 2.0 kB",
                                      "at = 0xDEADBEEF", "value = Infinity", "\"é€😀\""});
  EXPECT_EQ(events.size(), expected.size() + 1);
  // JDK 17 prints these 64 bits with a sign, and JDK 25 without.
  for (json& event : events["test.U64"]) event["value"] = event["value"].get<std::uint64_t>();
  for (const auto& [type, values] : expected) {
    // As text, because JSON's own comparison takes -1 for the largest unsigned number.
    EXPECT_EQ(column(events[type], "value").dump(), values.dump()) << type;
    EXPECT_EQ(column(events[type], "next"), json(std::vector<int>(values.size(), 42))) << type;
  }
  EXPECT_EQ(column(events["test.Pause"], "duration"), json::array({"PT0.003S"}));
}

// JDK 17 needs an empty chunk between two that repeat the double.
TEST(jdk, constants_come_back_from_each_chunk_alone) {
  const jdk::scratch_file file("constants");
  event_recorder to(file.path);
  const auto spaces = to.declare_pool<event_string, std::uint64_t, std::chrono::nanoseconds>(
      {"test.Space", "Space"}, "name", {"size", fencepost::event_unit::bytes}, "age");
  const auto pages =
      to.declare_pool<event_constant, double>("test.Page", {"space", spaces}, "live");
  static_cast<void>(to.declare_pool<int>("test.Empty", "value"));
  const auto unused = to.declare_pool<int>("test.Unused", "value");
  static_cast<void>(to.intern(unused, 1));
  const auto type = to.declare<event_constant, int>("test.Use", {"page", pages}, "next");
  event_recorder::handle own(to);
  own.record(type, {}, 1);
  to.flush();
  const event_constant eden = to.intern(spaces, to.intern("eden"), 2048, 1s);
  const event_constant first = to.intern(pages, eden, 0.5);
  own.record(type, first, 2);
  to.flush();
  own.record(type, first, 3);
  own.record(type, to.intern(pages, eden, 0.25), 4);
  own.record(type, to.intern(pages, to.intern(spaces, "öld", 1, 2s), 1), 5);
  own.record(type, to.intern(pages, {}, 0), 6);
  to.close();

  const json young{{"name", "eden"}, {"size", 2048}, {"age", "PT1S"}};
  const json old{{"name", "öld"}, {"size", 1}, {"age", "PT2S"}};
  const auto page = [](const json& space, double live) {
    return json{{"space", space}, {"live", live}};
  };
  const json whole = read_back(file.path, {"size = 2.0 kB", "page = N/A"})["test.Use"];
  EXPECT_EQ(column(whole, "page"), (json{nullptr, page(young, 0.5), page(young, 0.5),
                                         page(young, 0.25), page(old, 1), page(nullptr, 0)}));
  EXPECT_EQ(column(whole, "next"), (json{1, 2, 3, 4, 5, 6}));

  json pieces = json::array();
  for (const std::string& chunk : chunks_of(file.path)) {
    std::ofstream(file.path) << chunk;
    auto events = read_json(file.path);
    for (const json& event : events["test.Use"]) pieces.push_back(event);
  }
  EXPECT_EQ(pieces, whole);
}

// Only as JSON, because the text form of `jfr print` fails on any array that has an element.
TEST(jdk, arrays_come_back) {
  const jdk::scratch_file file("arrays");
  event_recorder to(file.path, {.buffer_size = 48});
  std::map<std::string, json> expected;
  event_recorder::handle own(to);
  const auto add = [&]<class T>(const char* name, const std::initializer_list<T>& values,
                                const json& shown, const fencepost::event_field& field = "values") {
    const auto type = to.declare<event_array<T>, int>(name, field, "next");
    EXPECT_TRUE(own.record(type, values, 42));
    EXPECT_TRUE(own.record(type, {}, 42));
    expected[name] = json::array({shown, json::array()});
  };
  using std::initializer_list;
  add("test.Bool", initializer_list<bool>{true, false}, {true, false});
  add("test.I8", initializer_list<std::int8_t>{-128, 127}, {-128, 127});
  add("test.U8", initializer_list<std::uint8_t>{0, 255}, {0, 255});
  add("test.I32", initializer_list<int>{-1, 300}, {-1, 300});
  add("test.U64", initializer_list<std::uint64_t>{1, 2048}, {1, 2048});
  add("test.Double", initializer_list<double>{0.5, -2}, {0.5, -2});
  add("test.Char", initializer_list<char16_t>{u'a', u'€'}, json::array({"a", "€"}));
  add("test.Span", initializer_list<std::chrono::nanoseconds>{1ns, 1ms}, {1, 1'000'000});
  add("test.Text", initializer_list<event_string>{"é", nullptr, to.intern("pooled")},
      {"é", nullptr, "pooled"});
  const auto rows = to.declare_pool<event_array<int>>("test.Row", "cells");
  const std::vector<int> cells(200, 7);
  const event_constant row = to.intern(rows, cells);
  const json row_shown{{"value", {{"cells", cells}}}};
  add("test.Rows", initializer_list<event_constant>{row, {}},
      json::array({row_shown, {{"value", nullptr}}}), {"values", rows});
  to.flush();
  const auto tables = to.declare_pool<event_array<event_constant>>("test.Table", {"rows", rows});
  add("test.Tables", initializer_list<event_constant>{to.intern(tables, std::array{row})},
      json::array({{{"value", {{"rows", json::array({row_shown})}}}}}), {"values", tables});
  to.close();

  auto events = read_json(file.path);
  for (const auto& [type, values] : expected) {
    EXPECT_EQ(column(events[type], "values"), values) << type;
    EXPECT_EQ(column(events[type], "next"), (json{42, 42})) << type;
  }
  // JDK 25 fails on an array with this annotation, though JDK 17 does not.
  const std::string types = jdk::read("metadata --events test.U64", file.path);
  EXPECT_NE(types.find("long[] values"), std::string::npos) << types;
  EXPECT_EQ(types.find("@Unsigned"), std::string::npos) << types;
}

TEST(jdk, the_first_chunk_declares_the_types_of_later_ones) {
  const jdk::scratch_file file("preface");
  event_recorder to(file.path);
  // Before the first events there is no limit, and these take more than the spare room.
  const std::string long_text(fencepost::jfr::preface::spare_size, 'x');
  static_cast<void>(to.declare<>({"test.Wordy", "", long_text + long_text}));
  record_each<int>(to, "test.Early", {1});
  static_cast<void>(to.declare<>({"test.AlmostTooLate", "", long_text.substr(1000)}));
  record_each<int>(to, "test.Late", {2});
  static_cast<void>(to.declare<>({"test.TooLate", "", long_text}));
  record_each<int>(to, "test.Last", {3});
  to.close();

  const std::string summary = summary_of_first_chunk(file.path);
  for (const char* type : {" test.Wordy ", " test.Early ", " test.AlmostTooLate ", " test.Late "}) {
    EXPECT_NE(summary.find(type), std::string::npos) << type << summary;
  }
  auto events = read_back(file.path);
  EXPECT_EQ(column(events["test.Early"], "value"), json::array({1}));
  EXPECT_EQ(column(events["test.Last"], "value"), json::array({3}));
}

// This is why a recorder has no big-endian option: the JDK would misread such a file in silence.
TEST(jdk, reads_compressed_integers_whatever_the_header_says) {
  const jdk::scratch_file file("flag");
  event_recorder to(file.path);
  const json values = record_each<int>(to, "test.Int", {300, -1});
  to.close();
  std::string bytes;
  for (std::string& chunk : chunks_of(file.path)) {
    chunk[fencepost::jfr::header_size - 1] &= ~1;
    bytes += chunk;
  }
  std::ofstream(file.path) << bytes;
  EXPECT_EQ(column(read_json(file.path)["test.Int"], "value"), values);
}

// `jfr print` shows no fault in these fields, so this reads the headers themselves.
TEST(jdk, each_chunk_starts_where_the_last_one_ended) {
  const jdk::scratch_file file("times");
  event_recorder recorder(file.path);
  record_each<int>(recorder, "test.First", {1});
  record_each<int>(recorder, "test.Second", {2});
  recorder.close();
  std::ifstream bytes(file.path, std::ios::binary);
  std::uint64_t chunk = 0;
  const auto field_at = [&](std::uint64_t offset) {
    bytes.seekg(static_cast<std::streamoff>(chunk + offset));
    std::uint64_t value = 0;
    for (int i = 0; i < 8; ++i) value = value << 8 | bytes.get();
    return value;
  };
  enum : std::uint64_t { size = 8, unix_start = 32, duration = 40, start = 48 };
  const std::uint64_t origin = field_at(unix_start);
  std::uint64_t elapsed = 0;
  for (int left = 4; left > 0; --left, chunk += field_at(size)) {
    EXPECT_EQ(field_at(start), elapsed);
    EXPECT_EQ(field_at(unix_start), origin + elapsed);
    elapsed += field_at(duration);
  }
  EXPECT_GT(elapsed, 0U);
  EXPECT_EQ(chunk, std::filesystem::file_size(file.path));
}

TEST(jdk, racing_threads_are_in_the_file_or_counted) {
  const jdk::scratch_file file("threads");
  event_recorder recorder(file.path, {.buffer_size = 100, .backlog_size = 1000});
  const auto type = recorder.declare<int, int, event_string>("test.Step", "thread", "step", "text");
  constexpr int steps = 400;
  std::vector<std::vector<int>> recorded(3);
  const auto work = [&](int self) {
    event_recorder::handle own(recorder);
    for (int step = 0; step < steps; ++step) {
      const std::string text(step == 7 ? 2000 : step % 120, 'x');  // One can never fit.
      if (own.record(type, self, step, text)) recorded[self].push_back(step);
      if (step % 20 == self) recorder.flush();
    }
  };
  {
    std::vector<std::jthread> threads(recorded.size());
    for (int self = 0; self < 3; ++self) threads[self] = std::jthread(work, self);
  }
  recorder.close();
  auto events = read_back(file.path);
  std::vector<std::vector<int>> arrived(recorded.size());
  for (const json& event : events["test.Step"]) {
    arrived.at(event.at("thread")).push_back(event.at("step"));
  }
  EXPECT_EQ(arrived, recorded);
  std::size_t reported = 0;
  for (const json& loss : events["fencepost.DataLoss"]) reported += loss.at("events").get<int>();
  EXPECT_EQ(reported, recorder.lost().events);
  EXPECT_EQ(reported + events["test.Step"].size(), steps * recorded.size());
}

TEST(jdk, a_full_disk_is_reported_and_spares_finished_chunks) {
  const jdk::scratch_file file("full");
  const jdk::scratch_file when_full("when-full");
  event_recorder recorder(file.path);
  const auto type = recorder.declare<event_string>("test.Text", "text");
  event_recorder::handle own(recorder);
  own.record(type, "before");
  recorder.flush();
  own.record(type, "dropped");
  own.record(type, std::string(5000, 'x'));
  std::signal(SIGXFSZ, SIG_IGN);
  set_limit(RLIMIT_FSIZE, std::filesystem::file_size(file.path) + 1234);
  std::error_code failure;
  try {
    recorder.flush();
  } catch (const std::system_error& error) {
    failure = error.code();
  }
  set_limit(RLIMIT_FSIZE, RLIM_INFINITY);
  std::signal(SIGXFSZ, SIG_DFL);
  EXPECT_EQ(failure, std::errc::file_too_large);
  EXPECT_EQ(recorder.lost().events, 2U);
  std::filesystem::copy_file(file.path, when_full.path);
  EXPECT_EQ(column(read_back(when_full.path)["test.Text"], "text"), json::array({"before"}));

  own.record(type, "after");
  recorder.close();
  auto events = read_back(file.path);
  EXPECT_EQ(column(events["test.Text"], "text"), json::array({"before", "after"}));
  EXPECT_EQ(column(events["fencepost.DataLoss"], "events"), json::array({2}));
}

// Starting Java is slow, so the files are joined. A torn one would spoil all that follow it.
TEST(jdk, a_kill_at_any_step_spares_finished_chunks) {
  const jdk::scratch_file file("killed");
  const jdk::scratch_file all("all-killed");
  json expected = json::array();
  int runs = 0;
  const auto kill_by = [&](int signal, auto prepare) {
    const std::size_t finished = record_in_child(file.path, ++runs, signal, prepare);
    for (std::size_t step = 0; step < finished; ++step) expected.push_back({runs, step, 5000});
    std::ofstream(all.path, std::ios::app) << std::ifstream(file.path).rdbuf();
  };
  // Between writes; the first four are the constructor's.
  for (int write = 5; write <= 24; ++write) kill_by(SIGKILL, [&] { fatal_write = write; });
  // In the middle of a write, which a size limit cuts short before its signal kills.
  for (rlim_t blocks = 32; blocks < 80; blocks += 3) {
    kill_by(SIGXFSZ, [&] {
      set_limit(RLIMIT_CORE, 0);
      set_limit(RLIMIT_FSIZE, blocks * 512);
    });
  }
  json found = json::array();
  auto events = read_back(all.path);
  for (const json& event : events["test.Step"]) {
    found.push_back(
        {event.at("run"), event.at("step"), event.at("text").get<std::string>().size()});
  }
  EXPECT_GE(expected.size(), 12U);
  EXPECT_EQ(found, expected);
}

int main(int argc, char** argv) { return jdk::run_tests(argc, argv); }
