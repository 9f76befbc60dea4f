// Numbers distinct strings from 0, in the order of their arrival, and reports a lack of memory.
// It is for one thread at a time.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <fencepost/fallible/vector.hpp>

namespace fencepost::fallible {

class interner {
 public:
  std::size_t size() const noexcept { return ends_.size(); }

  // A zero byte follows it. It may move when room is made for another.
  std::string_view operator[](std::size_t number) const noexcept {
    const std::size_t first = number == 0 ? 0 : ends_[number - 1];
    return {&text_[first], ends_[number] - first - 1};
  }

  std::optional<std::size_t> find(std::string_view text) const noexcept {
    const std::size_t held = size() == 0 ? 0 : slots_[slot_of(text)];
    return held != 0 ? std::optional(held - 1) : std::nullopt;
  }

  // Makes room to add `count` strings, of `length` bytes together, without failing.
  [[nodiscard]] bool try_reserve(std::size_t count, std::size_t length) noexcept {
    if (!text_.try_reserve(length + count) || !ends_.try_reserve(count)) return false;
    const std::size_t wanted = std::bit_ceil(2 * (size() + count));
    if (wanted <= slots_.size()) return true;
    vector<std::size_t> larger;
    larger.add_zeros(wanted);
    if (larger.failed()) return false;
    slots_ = std::move(larger);
    for (std::size_t each = 0; each < size(); ++each) slots_[slot_of((*this)[each])] = each + 1;
    return true;
  }

  // The string's number, whether it is new or not. After a failure, the strings are as they were.
  std::optional<std::size_t> try_add(std::string_view text) noexcept {
    if (const std::optional<std::size_t> known = find(text)) return known;
    if (!try_reserve(1, text.size())) return std::nullopt;
    slots_[slot_of(text)] = size() + 1;
    text_.write(text);
    text_.push_back('\0');
    ends_.push_back(text_.size());
    return size() - 1;
  }

 private:
  // The slot that holds the string, or the empty one that would. The hash is FNV-1a, folded.
  std::size_t slot_of(std::string_view text) const noexcept {
    std::uint64_t hash = 0xCBF2'9CE4'8422'2325;
    for (const char each : text) hash = (hash ^ static_cast<unsigned char>(each)) * 0x100'0000'01B3;
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = (hash ^ hash >> 32) & mask;
    while (slots_[slot] != 0 && (*this)[slots_[slot] - 1] != text) slot = (slot + 1) & mask;
    return slot;
  }

  vector<char> text_;
  vector<std::size_t> ends_;
  vector<std::size_t> slots_;  // a number plus 1, or 0; probed linearly, and at most half full
};

}  // namespace fencepost::fallible
