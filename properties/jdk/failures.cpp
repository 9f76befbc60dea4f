// event_recorder without exceptions, while each of its allocations, and each write, fails in turn.
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include <gtest/gtest.h>

#include <fencepost/events.hpp>

#include "scarce_heap.hpp"
#include "tool.hpp"

namespace {

namespace jdk = fencepost::jdk;
using fencepost::event_constant;
using fencepost::event_recorder;
using fencepost::event_string;
using fencepost::testing::scarce_heap;

// If positive, that write to a recording fails, counting from 1.
int failing_write = 0;

// Uses every try_ form, and makes a call again if that can help.
class persistent_user {
 public:
  static constexpr std::size_t events = 12;

  persistent_user(const std::filesystem::path& file, std::errc expected)
      : paths_{file, file}, expected_(expected) {}

  void run() {
    const std::unique_ptr<event_recorder> to = insist([&] {
      std::error_code error;
      auto made = event_recorder::try_create(std::move(paths_.at(failures)), error,
                                             {.max_writers = 2, .buffer_size = 48});
      EXPECT_TRUE(made ? !error : error == expected_);
      return made;
    });
    const auto pool = *insist([&] {
      return to->try_declare_pool<event_string, float>({"test.Space", "A space of the heap"},
                                                       "name", "live");
    });
    const event_string name = *insist([&] { return to->try_intern("eden"); });
    const event_constant eden = *insist([&] { return to->try_intern(pool, name, 1); });
    std::optional<event_recorder::handle> own = event_recorder::handle::try_create(*to);
    for (const char* type_name : {"test.Early", "test.Late"}) {
      const auto type = *insist([&] {
        return to->try_declare<event_constant>(type_name, {"space", pool, "Its space"});
      });
      for (std::size_t i = 0; i < events / 2; ++i) failures += own->record(type, eden) ? 0 : 1;
      note(to->try_flush());
    }
    note(to->try_close());
    lost = to->lost().events;
  }

  int failures = 0;
  std::size_t lost = 0;

 private:
  template <class Call>
  auto insist(Call call) -> decltype(call()) {
    if (auto result = call()) return result;
    ++failures;
    return call();
  }

  void note(std::error_code error) {
    EXPECT_TRUE(!error || error == expected_);
    failures += error ? 1 : 0;
  }

  std::array<std::filesystem::path, 2> paths_;
  std::errc expected_;
};

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

// `run(user, n)` makes step n fail, and returns whether there was such a step. Starting Java is
// slow, so the files are joined.
template <class Run>
void fail_each_step(std::errc expected, int least_steps, Run run) {
  const jdk::scratch_file file("failing");
  const jdk::scratch_file all("all-failing");
  std::size_t kept = 0;
  int step = 0;
  for (bool has_failed = true; has_failed;) {
    persistent_user user(std::filesystem::absolute(file.path), expected);
    has_failed = run(user, ++step);
    ASSERT_EQ(user.failures, has_failed ? 1 : 0) << "step " << step;
    kept += persistent_user::events - user.lost;
    std::ofstream(all.path, std::ios::app) << std::ifstream(file.path).rdbuf();
  }
  EXPECT_GT(step, least_steps);
  EXPECT_LT(kept, step * persistent_user::events);
  EXPECT_EQ(occurrences(jdk::read("print", all.path), "name = \"eden\""), kept);
}

}  // namespace

// The linker sends fseek here. A recorder seeks before each write.
extern "C" int __real_fseek(std::FILE* file, long offset, int origin);
extern "C" int __wrap_fseek(std::FILE* file, long offset, int origin) {
  if (failing_write == 0 || --failing_write != 0) return __real_fseek(file, offset, origin);
  errno = EIO;
  return -1;
}

TEST(failures, each_lack_of_memory_is_reported_and_each_event_kept_or_counted) {
  fail_each_step(std::errc::not_enough_memory, 50, [](persistent_user& user, int step) {
    const scarce_heap heap(step);
    user.run();
    return heap.has_failed();
  });
}

TEST(failures, each_failed_write_is_reported_and_each_event_kept_or_counted) {
  fail_each_step(std::errc::io_error, 20, [](persistent_user& user, int step) {
    failing_write = step;
    user.run();
    return std::exchange(failing_write, 0) == 0;
  });
}

TEST(failures, a_block_that_the_heap_refuses_costs_no_budget) {
  for (const int step : {1, 2}) {
    const auto stream = fencepost::event_stream::try_create(
        {.max_writers = 1, .buffer_size = 1, .backlog_size = 8});
    fencepost::event_writer writer(*stream);
    const scarce_heap heap(step);
    static_cast<void>(writer.reserve(8));
    EXPECT_FALSE(writer.commit());
    static_cast<void>(writer.reserve(8));
    EXPECT_TRUE(writer.commit());
  }
}

#ifndef __cpp_exceptions
TEST(failures, go_to_the_handler_from_the_plain_forms) {
  EXPECT_DEATH(event_recorder("/dev/full"), "cannot write recording '/dev/full': No space");
  event_recorder recorder("/dev/null");
  EXPECT_DEATH(static_cast<void>(recorder.try_declare<>("long")), "'long' is a Java keyword");
  const auto flush_without_memory = [&] {
    const scarce_heap heap(1);
    recorder.close();
  };
  EXPECT_DEATH(flush_without_memory(), "bad_alloc");
}
#endif

int main(int argc, char** argv) { return jdk::run_tests(argc, argv); }
