// Plain shared data in a checked build. Include <fencepost/sync.hpp> instead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <fencepost/checked/atomic.hpp>
#include <fencepost/checked/calls.hpp>

namespace fencepost::inline checked {

// What cell, cells and atomic_words tell the checker.
namespace seam {

using place = detail::place;

template <class T>
void note(detail::plain_kind kind, const T* first, const T* values, std::size_t count,
          place where) noexcept {
  if (count > 1 && !detail::calls::fencepost_seam_in_model()) return;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t bits = values != nullptr ? detail::to_bits(values[i]) : 0;
    detail::calls::fencepost_seam_access(
        first + i, bits, {kind, detail::object_kind::cell, detail::type_of<T>()}, where);
  }
}

template <class T>
void constructed(const T* first, std::size_t count, place where) noexcept {
  note(detail::plain_kind::construct, first, first, count, where);
}

template <class T>
[[gnu::always_inline]] inline void destroying(const T* first, std::size_t count) noexcept {
  note<T>(detail::plain_kind::destroy, first, nullptr, count, detail::this_place());
}

template <class T>
void reading(const T* first, std::size_t count, place where) noexcept {
  note(detail::plain_kind::read, first, first, count, where);
}

template <class T>
void writing(T* first, const T* values, std::size_t count, place where) noexcept {
  if (!detail::calls::fencepost_seam_in_model()) return;
  note(detail::plain_kind::write, first, values, count, where);
  for (std::size_t i = 0; i < count; ++i) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    detail::calls::fencepost_seam_preserve(first + i, sizeof(T));
  }
}

inline std::vector<std::uint64_t> copy_words(const atomic<std::uint64_t>* first, std::size_t count,
                                             place where) {
  std::vector<std::uint64_t> words(count);
  for (std::size_t i = 0; i < count; ++i) words[i] = first[i].load_plain(where);
  return words;
}

template <class Reader>
auto read_words(const atomic<std::uint64_t>* first, std::size_t count, Reader&& reader,
                place where) {
  const std::vector<std::uint64_t> words = copy_words(first, count, where);
  return reader(std::span<const std::uint64_t>(words));
}

template <class Writer>
void write_words(atomic<std::uint64_t>* first, std::size_t count, Writer&& writer, place where) {
  std::vector<std::uint64_t> words = copy_words(first, count, where);
  writer(std::span<std::uint64_t>(words));
  for (std::size_t i = 0; i < count; ++i) first[i].store_plain(words[i], where);
}

}  // namespace seam

template <class T>
class cell {
 public:
  [[gnu::always_inline]] constexpr cell() : value_() {
    if (!std::is_constant_evaluated()) seam::constructed(&value_, 1, detail::this_place());
  }
  constexpr cell(T value, seam::place where = {}) : value_(std::move(value)) {
    if (!std::is_constant_evaluated()) seam::constructed(&value_, 1, where);
  }
  cell(const cell& other, seam::place where = {}) : cell(other.get(where), where) {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it reads, then writes, as production does.
  [[gnu::always_inline]] cell& operator=(const cell& other) {
    set(other.get(detail::this_place()), detail::this_place());
    return *this;
  }
  [[gnu::always_inline]] ~cell() { seam::destroying(&value_, 1); }

  T get(seam::place where = {}) const {
    seam::reading(&value_, 1, where);
    return value_;
  }

  void set(T value, seam::place where = {}) {
    seam::note(detail::plain_kind::write, &value_, &value, 1, where);
    if (detail::calls::fencepost_seam_preserve(&value_, sizeof *this)) {
      // The old value returns after this execution, so whatever it owns must stay as it is.
      std::construct_at(&value_, std::move(value));
    } else {
      value_ = std::move(value);
    }
  }

 private:
  T value_;
};

}  // namespace fencepost::inline checked
