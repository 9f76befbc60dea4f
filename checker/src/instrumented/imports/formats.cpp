#include "instrumented/imports/formats.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cwchar>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace fencepost::detail::instrumented::effects {
namespace {

// A call with more values than this is refused.
constexpr std::size_t most_values = 64;

template <class Char>
class format_reader {
 public:
  explicit format_reader(const Char* format) : next_(format) {}

  // Moves past the next % that begins a conversion, if there is one.
  bool find_conversion() {
    while (*next_ != Char{}) {
      if (*next_++ == '%' && !take('%')) return true;
    }
    return false;
  }

  bool take(char wanted) {
    if (*next_ != wanted) return false;
    ++next_;
    return true;
  }

  void skip_any_of(std::string_view letters) {
    while (std::ranges::any_of(letters, [&](char each) { return take(each); })) {
    }
  }

  std::optional<std::size_t> number() {
    if (*next_ < '0' || *next_ > '9') return std::nullopt;
    std::size_t value = 0;
    while (*next_ >= '0' && *next_ <= '9') value = value * 10 + (*next_++ - '0');
    return value;
  }

  // The "2$" of "%2$s", counted from zero.
  std::optional<std::size_t> position() {
    const Char* const start = next_;
    if (const std::optional<std::size_t> found = number(); found && take('$')) return *found - 1;
    next_ = start;
    return std::nullopt;
  }

  // The size that a length modifier gives an integer. It is 16 for those that mean long double too.
  std::size_t length() {
    if (take('h')) return take('h') ? 1 : 2;
    if (take('l')) return take('l') ? 16 : 8;
    if (take('L') || take('q')) return 16;
    return take('j') || take('z') || take('Z') || take('t') ? 8 : 4;
  }

  char letter() { return *next_ != Char{} ? static_cast<char>(*next_++) : '\0'; }

  // The rest of a "%[...]", whose first member may be the bracket.
  void skip_set() {
    take('^');
    take(']');
    while (*next_ != Char{} && !take(']')) ++next_;
  }

 private:
  const Char* next_;
};

struct conversion {
  char letter = '\0';
  std::size_t length = 0;
  std::size_t value = 0;         // its position among the values
  std::size_t limit = SIZE_MAX;  // printf's precision, or scanf's width
  std::optional<std::size_t> limit_value{};

  bool is_one_of(std::string_view letters) const { return letters.find(letter) != letters.npos; }
  bool is_integer() const { return is_one_of("diouxXbBn"); }
  bool is_floating() const { return is_one_of("aAeEfFgG"); }
  bool is_wide() const { return length >= 8 || is_one_of("SC"); }
  std::size_t integer_size() const { return std::min<std::size_t>(length, 8); }
};

// These need no heap, because a check of an access may never return.
struct conversion_list {
  std::array<conversion, most_values> items;
  std::size_t size = 0;
  std::size_t values = 0;

  const conversion* begin() const { return items.data(); }
  const conversion* end() const { return items.data() + size; }
};

template <class Char>
conversion_list printf_conversions(const library_call& call, const Char* format) {
  conversion_list found;
  std::size_t next_value = 0;
  const auto use_value = [&](std::optional<std::size_t> position) {
    const std::size_t index = position ? *position : next_value++;
    if (index >= most_values) refuse_call(call);
    found.values = std::max(found.values, index + 1);
    return index;
  };
  for (format_reader reader(format); reader.find_conversion();) {
    conversion next;
    const std::optional<std::size_t> position = reader.position();
    reader.skip_any_of("-+ #0'I");
    if (!reader.number() && reader.take('*')) use_value(reader.position());
    if (reader.take('.')) {
      if (reader.take('*')) next.limit_value = use_value(reader.position());
      next.limit = reader.number().value_or(0);
    }
    next.length = reader.length();
    next.letter = reader.letter();
    if (next.is_one_of("m%")) continue;
    const bool known = next.is_integer() || next.is_floating() || next.is_one_of("cCsSp");
    if (!known || found.size == most_values) refuse_call(call);
    next.value = use_value(position);
    found.items[found.size++] = next;
  }
  return found;
}

template <class Char>
conversion_list scanf_conversions(const library_call& call, const Char* format) {
  conversion_list found;
  for (format_reader reader(format); reader.find_conversion();) {
    conversion next;
    const bool stores = !reader.take('*');
    next.limit = reader.number().value_or(1);
    next.length = reader.length();
    next.letter = reader.letter();
    if (next.letter == '[') reader.skip_set();
    // This leaves out positions, and "%ms", which allocates outside the model's heap.
    const bool known = next.is_integer() || next.is_floating() || next.is_one_of("cCsS[p");
    if (!known || found.size == most_values) refuse_call(call);
    if (stores) found.items[found.size++] = next;
  }
  return found;
}

std::size_t scanned_size(const conversion& each, const void* stored) {
  if (each.is_integer()) return each.integer_size();
  if (each.is_floating()) return each.length;
  if (each.letter == 'p') return sizeof(void*);
  if (each.is_one_of("cC")) return each.limit * (each.is_wide() ? sizeof(wchar_t) : 1);
  return each.is_wide() ? string_extent(static_cast<const wchar_t*>(stored)) * sizeof(wchar_t)
                        : string_extent(static_cast<const char*>(stored));
}

// Scans into scratch space, to learn how many bytes each conversion will store.
template <class Char>
std::array<std::size_t, most_values> scanned_sizes(const Char* text, const Char* format,
                                                   const conversion_list& conversions) {
  const ordinary_heap scope;
  // A wide character takes four bytes, and up to six as a multibyte one.
  const std::size_t words = string_extent(text) + 2;
  constexpr std::uint64_t untouched = ~std::uint64_t{0};
  std::vector<std::uint64_t> scratch(words * conversions.size, untouched);
  std::array<void*, most_values> places{};
  for (std::size_t i = 0; i < conversions.size; ++i) places[i] = &scratch[i * words];
  int assigned = std::apply(
      [&](auto... each) {
        if constexpr (std::is_same_v<Char, char>) {
          return std::sscanf(text, format, each...);
        } else {
          return std::swscanf(text, format, each...);
        }
      },
      places);
  std::array<std::size_t, most_values> sizes{};
  for (std::size_t i = 0; i < conversions.size; ++i) {
    const conversion& each = conversions.items[i];
    const bool stored = each.letter == 'n' ? scratch[i * words] != untouched : assigned-- > 0;
    if (stored) sizes[i] = scanned_size(each, places[i]);
  }
  return sizes;
}

}  // namespace

template <class Char>
void check_printed_values(const library_call& call, const Char* format, std::va_list list) {
  read_string(format);
  const conversion_list conversions = printf_conversions(call, format);
  std::array<std::uintptr_t, most_values> words{};
  for (std::size_t i = 0; i < conversions.values; ++i) {
    const auto* const user = std::ranges::find(conversions, i, &conversion::value);
    if (user == conversions.end() || !user->is_floating()) {
      words[i] = va_arg(list, std::uintptr_t);
    } else if (user->length == sizeof(long double)) {  // NOLINT(bugprone-branch-clone): two types
      va_arg(list, long double);
    } else {
      va_arg(list, double);
    }
  }
  for (const conversion& each : conversions) {
    const auto* const address = reinterpret_cast<const void*>(words[each.value]);
    // A negative precision means none, and so does the huge size that it becomes.
    const std::size_t limit =
        each.limit_value ? static_cast<int>(words[*each.limit_value]) : each.limit;
    if (each.letter == 'n') {
      writes(address, each.integer_size());
    } else if (each.is_one_of("sS") && each.is_wide()) {
      read_string(static_cast<const wchar_t*>(address), limit);
    } else if (each.letter == 's') {
      read_string(static_cast<const char*>(address), limit);
    }
  }
}

template <class Char>
void check_scanned_values(const library_call& call, const Char* format, std::va_list list) {
  const Char* const text = call.pointer<Char>(0);
  read_string(text);
  read_string(format);
  const conversion_list conversions = scanf_conversions(call, format);
  const std::array sizes = scanned_sizes(text, format, conversions);
  for (std::size_t i = 0; i < conversions.size; ++i) writes(va_arg(list, void*), sizes[i]);
}

template void check_printed_values(const library_call&, const char*, std::va_list);
template void check_printed_values(const library_call&, const wchar_t*, std::va_list);
template void check_scanned_values(const library_call&, const char*, std::va_list);
template void check_scanned_values(const library_call&, const wchar_t*, std::va_list);

std::size_t printed_extent(std::size_t limit, const char* format, std::va_list list) {
  const int length = std::vsnprintf(nullptr, 0, format, list);
  return std::min<std::size_t>(std::max(length, 0) + std::size_t{1}, limit);
}

// vswprintf cannot measure without storing.
std::size_t printed_extent(std::size_t limit, const wchar_t* format, std::va_list list) {
  constexpr std::size_t longest_measured = 4096;
  std::array<wchar_t, longest_measured> scratch;
  const int length = std::vswprintf(scratch.data(), std::min(limit, scratch.size()), format, list);
  return length >= 0 ? length + std::size_t{1} : limit;
}

}  // namespace fencepost::detail::instrumented::effects
