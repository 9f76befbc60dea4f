// A string in any of the six forms of the Flight Recorder format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <fencepost/events/encoding.hpp>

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
  template <class Output>
  void write_to(Output& out) const {
    out.write(encoding::big_endian(static_cast<std::uint8_t>(form_)));
    if (form_ == form::null || form_ == form::empty) return;
    out.write(encoding::compressed(count_));
    if (form_ == form::utf16) {
      for (const char16_t unit : units<char16_t>()) out.write(encoding::compressed(unit));
    } else if (form_ != form::pooled) {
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

}  // namespace fencepost
