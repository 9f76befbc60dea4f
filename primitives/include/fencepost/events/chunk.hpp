// Lays out one chunk of a Flight Recorder file, in version 2.1 of the format:
//
//   header, events, a checkpoint with the constant pools, metadata
//
// Readers step over a record by its size, so the metadata record also covers the zeros that bring
// the chunk to a whole number of blocks. A result that ran out of memory says that it has failed().
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include <fencepost/events/encoding.hpp>
#include <fencepost/events/metadata.hpp>
#include <fencepost/events/values.hpp>
#include <fencepost/fallible/interner.hpp>
#include <fencepost/fallible/vector.hpp>

namespace fencepost::jfr {

inline constexpr std::size_t block_size = 512;
inline constexpr std::size_t header_size = 68;
inline constexpr std::int64_t ticks_per_second = 1'000'000'000;

struct chunk_time {
  std::int64_t unix_nanoseconds = 0;  // of the start
  std::int64_t ticks = 0;             // of the same moment
  std::int64_t duration = 0;
};

// Key 0 is left for null.
constexpr std::uint64_t key_of(std::size_t entry) noexcept { return entry + 1; }

struct chunk_tables {
  // The entries are text for the string pool, and encoded values for any other.
  void add_pool(std::uint64_t type, const fallible::interner& entries) noexcept {
    if (entries.size() == 0) return;  // The JDK refuses an empty pool.
    ++pool_count;
    encoding::write_compressed(pools, type, entries.size());
    for (std::size_t i = 0; i < entries.size(); ++i) {
      encoding::write_compressed(pools, key_of(i));
      if (type == string_id) {
        encoding::write_compressed(pools, entries[i]);
      } else {
        pools.write(std::as_bytes(std::span<const char>(entries[i])));
      }
    }
  }

  fallible::bytes metadata;  // from metadata_encoder
  std::size_t pool_count = 0;
  fallible::bytes pools{};
  bool pools_hold_floats = false;
};

struct chunk_layout {
  std::size_t size = 0;
  std::size_t checkpoint = 0;
  std::size_t metadata = 0;
  bool is_final = false;
};

inline void patch_header(fallible::bytes& chunk, const chunk_layout& layout,
                         const chunk_time& time) noexcept {
  std::byte* next = chunk.begin();
  const auto put_one = [&](const encoding::number& field) {
    next = std::copy(field.begin(), field.end(), next);
  };
  const auto put = [&](auto... values) { (put_one(encoding::big_endian(values)), ...); };
  put('F', 'L', 'R', '\0', std::uint16_t{2}, std::uint16_t{1});
  put(std::uint64_t{layout.size}, std::uint64_t{layout.checkpoint}, std::uint64_t{layout.metadata});
  put(time.unix_nanoseconds, time.duration, time.ticks, ticks_per_second);
  constexpr std::uint16_t finished = 0;
  constexpr int compressed_flag = 1;
  constexpr int final_flag = 2;
  put(finished, static_cast<std::uint16_t>(compressed_flag | (layout.is_final ? final_flag : 0)));
}

// Wider than an event's, because a placeholder's metadata record spans a whole chunk.
inline constexpr std::size_t record_size_width = 5;

constexpr std::size_t whole_blocks(std::size_t size) noexcept {
  return (size + block_size - 1) / block_size * block_size;
}

// Enough for a chunk with that much metadata, and no events or pools.
constexpr std::size_t eventless_chunk_size(std::size_t metadata) noexcept {
  constexpr std::size_t two_records = 64;
  return whole_blocks(header_size + two_records + metadata);
}

// Returns the record's position, for patch_record_size().
inline std::size_t begin_record(fallible::bytes& out, type_id type,
                                const chunk_time& time) noexcept {
  const std::size_t position = out.size();
  out.add_zeros(record_size_width);
  encoding::write_compressed(out, std::uint64_t{type}, time.ticks, std::int64_t{0});
  return position;
}

inline void patch_record_size(fallible::bytes& out, std::size_t position,
                              std::size_t end) noexcept {
  const encoding::number size = encoding::padded<record_size_width>(end - position);
  std::copy(size.begin(), size.end(), out.begin() + position);
}

// With `claimed_size`, the chunk says that it is that long, and leaves the rest to the caller.
inline fallible::bytes make_chunk(std::initializer_list<std::span<const std::byte>> events,
                                  const chunk_tables& tables, const chunk_time& time, bool is_final,
                                  std::size_t claimed_size = 0) noexcept {
  std::size_t content = tables.metadata.size() + tables.pools.size();
  for (const std::span<const std::byte> run : events) content += run.size();
  fallible::bytes out;
  if (!out.try_reserve(eventless_chunk_size(content))) out.fail();
  out.add_zeros(header_size);
  for (const std::span<const std::byte> run : events) out.write(run);
  chunk_layout layout{.is_final = is_final};
  // Even with nothing in it: the JDK takes position 0 for "none" only in a file's first chunk.
  layout.checkpoint = begin_record(out, checkpoint_id, time);
  constexpr std::int64_t no_previous = 0;
  constexpr std::int8_t flags = 0;
  encoding::write_compressed(out, no_previous, flags, tables.pool_count);
  out.append(tables.pools);
  layout.metadata = begin_record(out, metadata_id, time);
  out.append(tables.metadata);
  out.add_zeros(whole_blocks(out.size()) - out.size());
  if (out.failed()) return out;
  layout.size = std::max(out.size(), claimed_size);
  patch_record_size(out, layout.checkpoint, layout.metadata);
  patch_record_size(out, layout.metadata, layout.size);
  patch_header(out, layout, time);
  return out;
}

// The first block of a chunk of `size` bytes that has no events, whatever its other blocks hold.
inline fallible::bytes make_placeholder(std::size_t size, const chunk_time& time) noexcept {
  return make_chunk({}, {metadata_encoder::encode_nothing()}, time, false, size);
}

}  // namespace fencepost::jfr
