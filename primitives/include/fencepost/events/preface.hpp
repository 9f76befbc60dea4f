// A recording's first chunk, which has no events and declares the types of all the others.
//
// Each chunk declares the types that it uses, but `jfr view` takes its types from the first chunk
// alone. So that one is written again whenever there are new types. It can grow only while it is
// the whole file, and it then sets room aside for the types that come later.
#pragma once

#include <algorithm>
#include <cstddef>

#include <fencepost/events/chunk.hpp>
#include <fencepost/events/file.hpp>
#include <fencepost/fallible/vector.hpp>

namespace fencepost::jfr {

class preface {
 public:
  static constexpr std::size_t spare_size = std::size_t{16} << 10;

  // Comes first, on an empty file.
  [[nodiscard]] file_failure write(chunk_file& file, const fallible::bytes& metadata,
                                   const chunk_time& time) noexcept {
    time_ = time;
    return update(file, metadata);
  }

  // Comes before each other chunk, and must succeed before that is appended.
  [[nodiscard]] file_failure update(chunk_file& file, const fallible::bytes& metadata) noexcept {
    if (metadata.failed()) return file_failure::of_memory();
    if (metadata.size() == described_) return {};
    const bool is_alone = file.size() <= size_;
    const std::size_t needed = eventless_chunk_size(metadata.size());
    if (is_alone) size_ = std::max(size_, needed + spare_size);
    if (needed <= size_) {
      const fallible::bytes chunk = make_chunk({}, {metadata}, time_, false, size_);
      if (chunk.failed()) return file_failure::of_memory();
      if (const file_failure failed = file.replace(0, size_, chunk, time_)) return failed;
    }
    described_ = metadata.size();
    return {};
  }

 private:
  chunk_time time_;
  std::size_t size_ = 0;
  std::size_t described_ = 0;  // the size of the metadata, which grows with each type
};

}  // namespace fencepost::jfr
