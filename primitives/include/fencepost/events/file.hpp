// A Flight Recorder file that is a sequence of whole chunks at every moment.
//
// The JDK's tools refuse a file that ends in part of a chunk, and a kill can stop a write halfway.
// It stops it at a page boundary, though, so a write within one aligned block happens wholly or not
// at all. A chunk therefore goes in by four steps, and the file is readable throughout:
//
//   1. Append placeholders of one block each, so that any cut falls between two chunks.
//   2. Rewrite the first as one placeholder that covers them all.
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
#include <vector>

#include <fencepost/events/chunk.hpp>
#include <fencepost/events/encoding.hpp>

namespace fencepost::jfr {

// For one thread at a time. Every failure is a std::system_error that names the file.
class chunk_file {
 public:
  // Replaces any file at `path`.
  explicit chunk_file(const std::filesystem::path& path)
      : path_(path.empty() ? path : std::filesystem::absolute(path)),
        file_(std::fopen(path.string().c_str(), "wb")) {
    if (!file_) fail("cannot create");
    // The steps must reach the system one by one, and as they are.
    if (std::setvbuf(file_.get(), nullptr, _IONBF, 0) != 0) fail("cannot write");
  }

  bool is_open() const noexcept { return file_ != nullptr; }

  // After a failure the file is as it was, and a later call may succeed.
  void append(std::span<const std::byte> chunk, const chunk_time& time) {
    try {
      append_placeholders(chunk.size(), time);
      write_at(end_, make_placeholder(chunk.size(), time));
      write_at(end_ + block_size, chunk.subspan(block_size));
      write_at(end_, chunk.first(block_size));
    } catch (...) {
      cut_back();
      throw;
    }
    end_ += chunk.size();
  }

  void close() {
    if (file_ && std::fclose(file_.release()) != 0) fail("cannot close");
  }

  // Closes the file when there is already an error to report.
  void abandon() noexcept { file_.reset(); }

 private:
  struct closer {
    void operator()(std::FILE* file) const noexcept { std::fclose(file); }
  };

  void append_placeholders(std::size_t size, const chunk_time& time) {
    constexpr std::size_t run_size = 128 * block_size;
    const std::vector<std::byte> placeholder = make_placeholder(block_size, time);
    encoding::byte_vector run;
    while (run.bytes.size() < std::min(size, run_size)) run.write(placeholder);
    for (std::size_t done = 0; done < size; done += run_size) {
      write_at(end_ + done, std::span(run.bytes).first(std::min(size - done, run_size)));
    }
  }

  void write_at(std::size_t position, std::span<const std::byte> bytes) {
    if (std::fseek(file_.get(), static_cast<long>(position), SEEK_SET) != 0) fail("cannot seek in");
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
      fail("cannot write");
    }
  }

  // The standard library truncates only by name, and the name may be another file's by now.
  void cut_back() noexcept {
    std::clearerr(file_.get());
    if (std::fseek(file_.get(), 0, SEEK_END) != 0) return;
    const auto size = static_cast<std::uintmax_t>(std::ftell(file_.get()));
    std::error_code error;
    if (std::filesystem::file_size(path_, error) == size && !error && size > end_) {
      std::filesystem::resize_file(path_, end_, error);
    }
  }

  [[noreturn]] void fail(const char* action) const {
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(),
                            std::string(action) + " recording '" + path_.string() + "'");
  }

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, closer> file_;
  std::size_t end_ = 0;  // of the last finished chunk
};

}  // namespace fencepost::jfr
