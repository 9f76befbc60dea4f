// A Flight Recorder file that is a sequence of whole chunks at every moment.
//
// The JDK's tools refuse a file that ends in part of a chunk, and a kill can stop a write halfway.
// It stops it at a page boundary, though, so a write within one aligned block happens wholly or not
// at all. A chunk therefore goes in by four steps, and the file is readable throughout:
//
//   1. Append placeholders of one block each, so that any cut falls between two chunks.
//   2. Rewrite the chunk's first block as one placeholder that covers all of its blocks.
//   3. Write all of the chunk but its first block, into space that readers now step over.
//   4. Write its first block.
//
// Nothing is synced, so this holds when the process dies, and not when the machine does.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include <fencepost/events/chunk.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/fallible/vector.hpp>

namespace fencepost::jfr {

// Why a recording could not be written. The default is no failure.
struct file_failure {
  static file_failure of_memory() noexcept {
    return {make_error_code(std::errc::not_enough_memory)};
  }

  explicit operator bool() const noexcept { return static_cast<bool>(code); }

  std::error_code code{};
  const char* action = nullptr;  // null if it was the heap that failed
};

// For one thread at a time.
class chunk_file {
 public:
  // Replaces any file at `path`. Only a relative path makes it use the heap.
  [[nodiscard]] file_failure create(std::filesystem::path path) {
    path_ = std::move(path);
    if (!path_.empty() && !path_.is_absolute()) {
      std::error_code error;
      std::filesystem::path whole = std::filesystem::absolute(path_, error);
      if (error) return {error, "cannot create"};
      path_ = std::move(whole);
    }
    file_.reset(std::fopen(path_.c_str(), "wb"));
    if (!file_) return last_error("cannot create");
    // The steps must reach the system one by one, and as they are.
    if (std::setvbuf(file_.get(), nullptr, _IONBF, 0) != 0) return last_error("cannot write");
    return {};
  }

  bool is_open() const noexcept { return file_ != nullptr; }
  std::size_t size() const noexcept { return end_; }

  // After a failure the file is as it was, and a later call may succeed.
  [[nodiscard]] file_failure append(std::span<const std::byte> chunk,
                                    const chunk_time& time) noexcept {
    const std::size_t position = end_;
    const file_failure failed = replace(position, chunk.size(), chunk, time);
    if (failed) cut_back(position);
    return failed;
  }

  // Puts a chunk that claims `size` bytes in place of the chunks that lie there, and lengthens the
  // file if it must. After a failure those chunks may be gone, but the file is readable.
  [[nodiscard]] file_failure replace(std::size_t position, std::size_t size,
                                     std::span<const std::byte> chunk,
                                     const chunk_time& time) noexcept {
    const fallible::bytes cover = make_placeholder(size, time);
    if (cover.failed()) return file_failure::of_memory();
    if (const file_failure failed = lengthen(position + size, time)) {
      cut_back(end_);
      return failed;
    }
    file_failure failed = write_at(position, cover);
    if (!failed) failed = write_at(position + block_size, chunk.subspan(block_size));
    if (!failed) failed = write_at(position, chunk.first(block_size));
    return failed;
  }

  [[nodiscard]] file_failure close() noexcept {
    if (file_ && std::fclose(file_.release()) != 0) return last_error("cannot close");
    return {};
  }

  // Closes the file when there is already an error to report.
  void abandon() noexcept { file_.reset(); }

  // A failure becomes std::bad_alloc, or a std::system_error that names the file.
  void require(const file_failure& failed) const {
    if (!failed) return;
    if (failed.action == nullptr) detail::fail_for_memory();
    detail::fail_with(std::system_error(
        failed.code, std::string(failed.action) + " recording '" + path_.string() + "'"));
  }

 private:
  struct closer {
    void operator()(std::FILE* file) const noexcept { std::fclose(file); }
  };

  static file_failure last_error(const char* action) noexcept {
    // ISO C does not oblige a stream to set errno, and 0 would pass for success.
    return {{errno != 0 ? errno : EIO, std::generic_category()}, action};
  }

  file_failure lengthen(std::size_t size, const chunk_time& time) noexcept {
    if (size <= end_) return {};
    const std::size_t run_size = std::min(size - end_, 128 * block_size);
    const fallible::bytes placeholder = make_placeholder(block_size, time);
    fallible::bytes run;
    if (placeholder.failed() || !run.try_reserve(run_size)) return file_failure::of_memory();
    while (run.size() < run_size) run.write(placeholder);
    for (std::size_t at = end_; at < size; at += run_size) {
      const std::span<const std::byte> part(run.begin(), std::min(size - at, run_size));
      if (const file_failure failed = write_at(at, part)) return failed;
    }
    end_ = size;
    return {};
  }

  file_failure write_at(std::size_t position, std::span<const std::byte> bytes) noexcept {
    if (std::fseek(file_.get(), static_cast<long>(position), SEEK_SET) != 0) {
      return last_error("cannot seek in");
    }
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
      return last_error("cannot write");
    }
    return {};
  }

  // The standard library truncates only by name, and the name may be another file's by now.
  void cut_back(std::size_t kept) noexcept {
    end_ = kept;
    std::clearerr(file_.get());
    if (std::fseek(file_.get(), 0, SEEK_END) != 0) return;
    const auto size = static_cast<std::uintmax_t>(std::ftell(file_.get()));
    std::error_code error;
    if (std::filesystem::file_size(path_, error) == size && !error && size > end_) {
      std::filesystem::resize_file(path_, end_, error);
    }
  }

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, closer> file_;
  std::size_t end_ = 0;  // of the last whole chunk
};

}  // namespace fencepost::jfr
