// The cores that the workers of one search have found, in memory that they share.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fencepost::detail {

// Its arrays are left as the zeroed pages that they are, which cost nothing until they are used.
class shared_cores {
 public:
  // As in core_queue.
  bool add(std::uint64_t identity, std::string_view core);
  std::optional<std::string> take();

  std::uint64_t added() const { return added_; }
  bool has_overflowed() const { return overflowed_; }

 private:
  // Identities go into the first of several tables, each sixteen times as large as the last, that
  // has room near their hash. One large table would use a page for each.
  static constexpr std::size_t first_table_size = std::size_t{1} << 13;
  static constexpr std::size_t all_tables_size = first_table_size * (1 + 16 + 256);
  // It is a ring, so this limits only the cores that are waiting.
  static constexpr std::size_t queue_size = std::size_t{1} << 26;

  std::uint64_t* slot_for(std::uint64_t identity);
  void push(std::string_view bytes);
  std::string pop(std::size_t size);

  std::atomic_flag locked_;
  std::atomic<std::uint64_t> added_{0};
  std::atomic<bool> overflowed_{false};
  std::size_t front_ = 0;
  std::size_t back_ = 0;
  std::array<std::uint64_t, all_tables_size> identities_;
  std::array<char, queue_size> queue_;
};

}  // namespace fencepost::detail
