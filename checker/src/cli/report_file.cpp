#include "cli/report_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "process/descriptor.hpp"

namespace fencepost::cli {
namespace {

namespace fs = std::filesystem;

// Unlike weakly_canonical, this follows a link to a file that does not exist yet. It stops at an
// open descriptor, which is where /dev/stdout and /dev/fd/3 lead.
fs::path resolved(const fs::path& path) {
  constexpr int most_links = 40;
  fs::path found = fs::absolute(path);
  std::error_code ignored;
  for (int links = 0; links < most_links; ++links) {
    const fs::path directory = fs::canonical(found.parent_path(), ignored);
    if (directory.empty()) break;
    found = directory / found.filename();
    if (found.native().starts_with("/proc/") || !fs::is_symlink(found, ignored)) break;
    found = directory / fs::read_symlink(found);
  }
  return found;
}

// A new file beside the target, which is removed unless it has been renamed.
class draft {
 public:
  explicit draft(const fs::path& target)
      : path_(target.parent_path() / fmt::format(".fencepost-{:08x}", std::random_device{}())),
        file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {}
  draft(const draft&) = delete;
  draft& operator=(const draft&) = delete;
  ~draft() {
    if (file() >= 0) unlink(path_.c_str());
  }

  int file() const { return file_.get(); }
  bool rename_to(const fs::path& target) const {
    return rename(path_.c_str(), target.c_str()) == 0;
  }

 private:
  fs::path path_;
  detail::descriptor file_;
};

// A write past this limit would end the process with a signal.
bool exceeds_size_limit(std::size_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur;
}

}  // namespace

report_file::report_file(std::string path) : path_(std::move(path)) {
  struct stat found {};
  const bool exists = stat(path_.c_str(), &found) == 0;
  if (!exists && errno != ENOENT) require(-1);
  if (!fs::path(path_).has_filename() || S_ISDIR(found.st_mode) || S_ISSOCK(found.st_mode)) {
    throw usage_error("cannot write '" + path_ + "': that does not name a file");
  }
  target_ = resolved(path_);
  is_stream_ = exists && (!S_ISREG(found.st_mode) || target_.native().starts_with("/proc/"));
  if (is_stream_) {
    // To open and close a pipe would end its reader.
    require(access(path_.c_str(), W_OK));
  } else if (exists) {
    close(require(open(target_.c_str(), O_WRONLY | O_CLOEXEC)));
  } else {
    require(draft(target_).file());
  }
}

bool report_file::replaces(const fs::path& other) const {
  std::error_code absent;
  return !is_stream_ && (target_ == resolved(other) || fs::equivalent(target_, other, absent));
}

void report_file::write(std::string_view text) const {
  if (is_stream_) {
    const detail::descriptor stream(require(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)));
    require(detail::write_all(stream.get(), text) ? 0 : -1);
    return;
  }
  if (exceeds_size_limit(text.size())) {
    errno = EFBIG;
    require(-1);
  }
  if (!try_write_by_renaming(text)) write_in_place(text);
}

int report_file::require(int returned) const {
  if (returned >= 0) return returned;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + path_);
}

// A file cannot be replaced if it has a second name, is a mount point, or lies in a directory that
// this user cannot change.
bool report_file::try_write_by_renaming(std::string_view text) const {
  struct stat old {};
  const bool exists = stat(target_.c_str(), &old) == 0;
  if (exists && old.st_nlink > 1) return false;
  const draft next(target_);
  if (exists && next.file() < 0) return false;
  require(next.file());
  if (exists) fchmod(next.file(), old.st_mode & 0777);
  require(detail::write_all(next.file(), text) ? 0 : -1);
  require(fsync(next.file()));
  if (next.rename_to(target_)) return true;
  if (!exists) require(-1);
  return false;
}

// The space is claimed before any byte changes.
void report_file::write_in_place(std::string_view text) const {
  const detail::descriptor file(require(open(target_.c_str(), O_WRONLY | O_CLOEXEC)));
  const auto size = static_cast<off_t>(text.size());
  if (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP) require(-1);
  require(detail::write_all(file.get(), text) ? 0 : -1);
  require(ftruncate(file.get(), size));
  require(fsync(file.get()));
}

}  // namespace fencepost::cli
