// A string in any of the six forms of the Flight Recorder format, or with a two-byte length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fencepost/events/encoding.hpp>
#include <fencepost/failure.hpp>

namespace fencepost {

// Borrows its text, as a string_view does. Narrow text is UTF-8, and is stored unchecked.
class event_string {
 public:
  event_string(std::nullptr_t = nullptr) noexcept {}
  event_string(const char* text) noexcept {
    if (text != nullptr) *this = std::string_view(text);
  }
  event_string(std::string_view text) noexcept : event_string(form::utf8, text) {}
  event_string(const std::string& text) noexcept : event_string(form::utf8, text) {}

  event_string(const char16_t* text) noexcept {
    if (text != nullptr) *this = std::u16string_view(text);
  }
  event_string(std::u16string_view text) noexcept
      : form_(text.empty() ? form::empty : form::utf16), count_(text.size()), text_(text.data()) {}
  event_string(const std::u16string& text) noexcept : event_string(std::u16string_view(text)) {}

  static event_string latin1(std::string_view text) noexcept { return {form::latin1, text}; }

  // An entry of the string pool. With an event_recorder, get one from intern().
  static event_string pooled(std::uint64_t key) noexcept {
    event_string reference;
    reference.form_ = form::pooled;
    reference.count_ = key;
    return reference;
  }

  // `out` is an event_writer, or anything else with write(std::span<const std::byte>).
  template <encoding::integers Format = encoding::integers::compressed, class Output>
  void write_to(Output& out) const {
    out.write(encoding::big_endian(static_cast<std::uint8_t>(form_)));
    if (form_ == form::null || form_ == form::empty) return;
    if (form_ == form::pooled) {
      out.write(encoding::integer_as<Format>(count_));
      return;
    }
    out.write(encoding::count<Format>(count_));
    if (form_ == form::utf16) {
      for (const char16_t unit : units<char16_t>()) out.write(encoding::integer_as<Format>(unit));
    } else {
      out.write(units<std::byte>());
    }
  }

 private:
  // The values are the format's tag bytes.
  enum class form : std::uint8_t { null, empty, pooled, utf8, utf16, latin1 };

  event_string(form narrow, std::string_view text) noexcept
      : form_(text.empty() ? form::empty : narrow), count_(text.size()), text_(text.data()) {}

  template <class Unit>
  std::span<const Unit> units() const noexcept {
    return {static_cast<const Unit*>(text_), static_cast<std::size_t>(count_)};
  }

  form form_ = form::null;
  std::uint64_t count_ = 0;  // of units, or the pool key
  const void* text_ = nullptr;
};

namespace encoding {

// Text after its length in two big-endian bytes, with no tag, as in a Java class file. It borrows
// the text, and stores it unchecked. A recording has no field of this form.
class short_string {
 public:
  static constexpr std::size_t max_size = 0xFFFF;

  // Throws std::length_error for longer text.
  explicit short_string(std::string_view text) : text_(text) {
    if (text.size() <= max_size) return;
    detail::fail<std::length_error>("encoding::short_string: " + std::to_string(text.size()) +
                                    " bytes do not fit a two-byte length");
  }

  template <class Output>
  void write_to(Output& out) const {
    out.write(big_endian(static_cast<std::uint16_t>(text_.size())));
    out.write(std::as_bytes(std::span(text_)));
  }

 private:
  std::string_view text_;
};

}  // namespace encoding
}  // namespace fencepost
