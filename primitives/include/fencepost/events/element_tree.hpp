// The syntax of a chunk's metadata: a tree of elements over a table of strings.
#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include <fencepost/events/values.hpp>
#include <fencepost/fallible/interner.hpp>
#include <fencepost/fallible/vector.hpp>

namespace fencepost::jfr {

class element_tree {
 public:
  // One whose value is empty text is left out.
  struct attribute {
    attribute(std::string_view name, std::string_view value) noexcept : key(name), text(value) {}
    attribute(std::string_view name, std::uint64_t value) noexcept : key(name), number(value) {}

    bool is_present() const noexcept { return number || !text.empty(); }

    std::string_view key;
    std::string_view text{};
    std::optional<std::uint64_t> number{};
  };

  // Elements come in preorder: this one's `children` are the next to be added.
  void add(std::string_view name, std::initializer_list<attribute> attributes,
           std::size_t children) noexcept {
    write_text(name);
    std::size_t present = 0;
    for (const attribute& each : attributes) present += each.is_present() ? 1 : 0;
    encoding::write_compressed(elements_, present);
    for (const attribute& each : attributes) {
      if (!each.is_present()) continue;
      write_text(each.key);
      each.number ? write_number(*each.number) : write_text(each.text);
    }
    encoding::write_compressed(elements_, children);
  }

  // For a caller that has run out of memory itself.
  void fail() noexcept { elements_.fail(); }

  // The result has failed if anything did.
  fallible::bytes encode(std::uint64_t id) const noexcept {
    fallible::bytes out;
    encoding::write_compressed(out, id, strings_.size());
    for (std::size_t i = 0; i < strings_.size(); ++i) encoding::write_compressed(out, strings_[i]);
    out.append(elements_);
    return out;
  }

 private:
  void write_text(std::string_view text) noexcept {
    const std::optional<std::size_t> index = strings_.try_add(text);
    if (!index) return fail();
    encoding::write_compressed(elements_, *index);
  }

  void write_number(std::uint64_t value) noexcept {
    std::array<char, 20> digits{};
    write_text(
        {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr});
  }

  fallible::interner strings_;
  fallible::bytes elements_;
};

}  // namespace fencepost::jfr
