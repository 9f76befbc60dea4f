// Lays out one chunk of a Flight Recorder file, in version 2.1 of the format:
//
//   header, events, a checkpoint with the string pool, metadata
//
// Readers step over a record by its size, so the metadata record also covers the zeros that bring
// the chunk to a whole number of blocks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include <fencepost/events/declaration.hpp>
#include <fencepost/events/encoding.hpp>
#include <fencepost/events/metadata.hpp>

namespace fencepost::jfr {

inline constexpr std::size_t block_size = 512;
inline constexpr std::size_t header_size = 68;
inline constexpr std::int64_t ticks_per_second = 1'000'000'000;

struct chunk_time {
  std::int64_t unix_nanoseconds = 0;  // of the start
  std::int64_t ticks = 0;             // of the same moment
  std::int64_t duration = 0;
};

struct chunk_tables {
  std::vector<std::byte> metadata;  // from metadata_encoder
  std::size_t pool_entries = 0;
  std::vector<std::byte> pool{};  // keys and values
};

struct chunk_layout {
  std::size_t size = 0;
  std::size_t checkpoint = 0;
  std::size_t metadata = 0;
  bool is_final = false;
};

inline std::vector<std::byte> chunk_header(const chunk_layout& layout, const chunk_time& time) {
  encoding::byte_vector out;
  const auto put = [&](auto... values) { (out.write(encoding::big_endian(values)), ...); };
  put('F', 'L', 'R', '\0', std::uint16_t{2}, std::uint16_t{1});
  put(std::uint64_t{layout.size}, std::uint64_t{layout.checkpoint}, std::uint64_t{layout.metadata});
  put(time.unix_nanoseconds, time.duration, time.ticks, ticks_per_second);
  constexpr std::uint16_t finished = 0;
  constexpr int compressed_flag = 1;
  constexpr int final_flag = 2;
  put(finished, static_cast<std::uint16_t>(compressed_flag | (layout.is_final ? final_flag : 0)));
  return std::move(out.bytes);
}

// Wider than an event's, because a placeholder's metadata record spans a whole chunk.
inline constexpr std::size_t record_size_width = 5;

// Returns the record's position, for patch_record_size().
inline std::size_t begin_record(encoding::byte_vector& out, type_id type, const chunk_time& time) {
  const std::size_t position = out.bytes.size();
  out.write(encoding::padded<record_size_width>(0));
  write_values(out, std::uint64_t{type}, time.ticks, std::int64_t{0});
  return position;
}

inline void patch_record_size(encoding::byte_vector& out, std::size_t position, std::size_t end) {
  const encoding::number size = encoding::padded<record_size_width>(end - position);
  std::copy(size.begin(), size.end(), out.bytes.data() + position);
}

inline std::size_t write_checkpoint(encoding::byte_vector& out, const chunk_tables& tables,
                                    const chunk_time& time) {
  const std::size_t position = begin_record(out, checkpoint_id, time);
  constexpr std::int64_t no_previous = 0;
  constexpr std::int8_t flags = 0;
  const std::int32_t pools = tables.pool_entries != 0 ? 1 : 0;  // The JDK refuses an empty one.
  write_values(out, no_previous, flags, pools);
  if (pools != 0) write_values(out, std::uint64_t{string_id}, tables.pool_entries);
  out.write(tables.pool);
  patch_record_size(out, position, out.bytes.size());
  return position;
}

// With `claimed_size`, the chunk says that it is that long, and leaves the rest to the caller.
inline std::vector<std::byte> make_chunk(std::initializer_list<std::span<const std::byte>> events,
                                         const chunk_tables& tables, const chunk_time& time,
                                         bool is_final, std::size_t claimed_size = 0) {
  encoding::byte_vector out{std::vector<std::byte>(header_size)};
  for (const std::span<const std::byte> run : events) out.write(run);
  chunk_layout layout{.is_final = is_final};
  // Even with nothing in it: the JDK takes position 0 for "none" only in a file's first chunk.
  layout.checkpoint = write_checkpoint(out, tables, time);
  layout.metadata = begin_record(out, metadata_id, time);
  out.write(tables.metadata);
  out.bytes.resize((out.bytes.size() + block_size - 1) / block_size * block_size);
  layout.size = std::max(out.bytes.size(), claimed_size);
  patch_record_size(out, layout.metadata, layout.size);
  const std::vector<std::byte> header = chunk_header(layout, time);
  std::copy(header.begin(), header.end(), out.bytes.begin());
  return std::move(out.bytes);
}

// The first block of a chunk of `size` bytes that has no events, whatever its other blocks hold.
inline std::vector<std::byte> make_placeholder(std::size_t size, const chunk_time& time) {
  return make_chunk({}, {metadata_encoder::encode(1, {})}, time, false, size);
}

}  // namespace fencepost::jfr
