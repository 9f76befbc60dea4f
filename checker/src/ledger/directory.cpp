#include "ledger/directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <set>

#include <fmt/format.h>

#include "ledger/source_links.hpp"
#include "process/descriptor.hpp"

namespace fencepost::ledger {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_prefix = ".fencepost-";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// Stops just past the size of the largest ledger.
std::string read_file(const fs::path& path) {
  const std::string attempt = "cannot read " + path.string();
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    throw std::runtime_error(attempt + ": it is not a regular file");
  }
  std::ifstream file(path, std::ios::binary);
  detail::succeeded(file ? 0 : -1, attempt.c_str());
  std::string text(std::min<std::uintmax_t>(fs::file_size(path), max_file_size + 1), '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  detail::succeeded(file ? 0 : -1, attempt.c_str());
  return text;
}

void write_new_file(const fs::path& path, std::string_view text, const fs::path& destination) {
  const std::string attempt = "cannot write " + destination.string();
  const detail::descriptor file(detail::succeeded(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), attempt.c_str()));
  detail::succeeded(detail::write_all(file.get(), text) ? ::fsync(file.get()) : -1,
                    attempt.c_str());
}

std::set<std::string> entries_of(const fs::path& directory) {
  std::set<std::string> names;
  if (!fs::exists(directory)) return names;
  if (!fs::is_directory(directory)) {
    throw std::runtime_error(directory.string() + " is not a directory");
  }
  for (const fs::directory_entry& each : fs::directory_iterator(directory)) {
    names.insert(each.path().filename());
  }
  return names;
}

bool is_plain_file(const fs::path& path) { return fs::is_regular_file(fs::symlink_status(path)); }

std::string as_checked_in(std::string text) {
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  std::erase(text, '\r');
  return text;
}

// Found anywhere in the file, since a merge may have left conflict markers above it.
bool bears_mark(const fs::path& path) {
  const std::string name = path.filename();
  if (!is_plain_file(path) || (name != record_file && path.extension() != ".md")) return false;
  const std::string mark =
      name == record_file ? fmt::format(R"("generator": "{}")", generator) : page_mark(name);
  return read_file(path).find(mark) != std::string::npos;
}

// The files that an earlier ledger says it has. They may have been edited since, marks and all.
std::set<std::string> files_on_record(const fs::path& directory) {
  std::set<std::string> names;
  if (bears_mark(directory / index_file)) names.emplace(record_file);
  if (!bears_mark(directory / record_file)) return names;
  try {
    const record earlier = load(directory);
    names.insert(earlier.pages.begin(), earlier.pages.end());
  } catch (const future_ledger&) {
    throw;
  } catch (const bad_ledger&) {
    // Writing it again is how a damaged ledger is mended; its pages are known by their marks.
  }
  return names;
}

// Keeps other runs of `prove` and `diff` from meeting a ledger that is half replaced.
class directory_lock {
 public:
  directory_lock(const fs::path& directory, int kind)
      : file_(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    // A directory that cannot be opened gives its own error at the next step.
    if (file_.get() >= 0)
      detail::succeeded(::flock(file_.get(), kind), ("cannot lock " + directory.string()).c_str());
  }

 private:
  detail::descriptor file_;
};

// What file managers, editors and merges leave behind.
bool is_litter(std::string_view name) {
  return (name.starts_with('.') && !name.starts_with(staging_prefix)) || name.ends_with('~') ||
         name.ends_with(".orig") || name.starts_with('#') || name == "Thumbs.db" ||
         name == "desktop.ini";
}

// Holds back signals while it lives, so that none leaves it behind or a ledger half replaced.
class staging_area {
 public:
  explicit staging_area(const fs::path& parent)
      : path_(parent / (std::string(staging_prefix) + "XXXXXX")) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &earlier_mask_);
    if (mkdtemp(path_.data()) != nullptr) return;
    const int error = errno;
    sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
    throw std::system_error(error, std::generic_category(), "cannot write in " + parent.string());
  }
  staging_area(const staging_area&) = delete;
  staging_area& operator=(const staging_area&) = delete;
  ~staging_area() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
  }

  fs::path operator/(const std::string& name) const { return fs::path(path_) / name; }

 private:
  std::string path_;
  sigset_t earlier_mask_{};
};

std::string line_at(std::string_view text, std::size_t offset) {
  constexpr std::size_t shown_before = 100;
  constexpr std::size_t longest_shown = 200;
  if (offset >= text.size()) return "(the end of the file)";
  const std::size_t line_start = text.substr(0, offset).rfind('\n') + 1;
  const std::size_t start = std::max(line_start, std::max(offset, shown_before) - shown_before);
  return std::string(text.substr(start, std::min(text.find('\n', offset) - start, longest_shown)));
}

std::string describe_difference(const std::string& on_disk, const std::string& wanted) {
  const std::string found = without_link_targets(as_checked_in(on_disk));
  if (found == wanted) {
    return on_disk.find('\r') == std::string::npos
               ? "differs only in beginning with a byte-order mark"
               : "differs only in having CRLF line endings; give the ledger `eol=lf` in "
                 ".gitattributes";
  }
  const auto point = std::mismatch(found.begin(), found.end(), wanted.begin(), wanted.end()).first;
  const auto offset = static_cast<std::size_t>(point - found.begin());
  return fmt::format("is stale or edited, from line {}\nfound:    {}\nexpected: {}",
                     std::count(found.begin(), point, '\n') + 1, line_at(found, offset),
                     line_at(wanted, offset));
}

}  // namespace

record load(const fs::path& directory) {
  const fs::path path = directory / record_file;
  const std::string attempt = "cannot use " + path.string() + ": ";
  try {
    return read_record(read_file(path));
  } catch (const future_ledger& error) {
    throw future_ledger(attempt + error.what());
  } catch (const bad_ledger& error) {
    throw bad_ledger(attempt + error.what());
  }
}

std::vector<std::string> obsolete_pages(const fs::path& directory, const file_set& files) {
  std::vector<std::string> obsolete;
  for (const std::string& name : entries_of(directory)) {
    if (!files.contains(name) && bears_mark(directory / name)) obsolete.push_back(name);
  }
  return obsolete;
}

void store(const fs::path& directory, const file_set& files) {
  fs::create_directories(directory);
  const directory_lock alone(directory, LOCK_EX);
  const std::set<std::string> on_record = files_on_record(directory);
  const std::vector<std::string> obsolete = obsolete_pages(directory, files);
  for (const std::string& name : entries_of(directory)) {
    const fs::path path = directory / name;
    if (files.contains(name) && !bears_mark(path) &&
        !(on_record.contains(name) && is_plain_file(path))) {
      throw std::runtime_error(fmt::format(
          "{} is in the way, and `prove` did not write it; move it, or choose another directory",
          path.string()));
    }
  }
  const staging_area staged(directory);
  for (const auto& [name, text] : files) write_new_file(staged / name, text, directory / name);
  for (const auto& entry : files) fs::rename(staged / entry.first, directory / entry.first);
  for (const std::string& name : obsolete) fs::remove(directory / name);
}

std::vector<difference> compare(const fs::path& directory, const file_set& files) {
  const directory_lock shared(directory, LOCK_SH);
  const std::set<std::string> present = entries_of(directory);
  std::vector<difference> differences;
  for (const auto& [name, wanted] : files) {
    if (!present.contains(name)) {
      differences.push_back({name, "is missing"});
    } else if (!fs::is_regular_file(directory / name)) {
      differences.push_back({name, "is not a regular file"});
    } else if (const std::string found = read_file(directory / name); found != wanted) {
      const std::string compared = without_link_targets(found);
      const bool has_only_moved = compared == without_link_targets(wanted);
      differences.push_back(
          {name, describe_difference(compared, without_link_targets(wanted)), has_only_moved});
    }
  }
  for (const std::string& name : present) {
    if (files.contains(name) || is_litter(name)) continue;
    differences.push_back(
        {name, bears_mark(directory / name)
                   ? "is extra: its suite is gone"
                   : "is extra, and `prove` did not write it; move it elsewhere"});
  }
  return differences;
}

}  // namespace fencepost::ledger
