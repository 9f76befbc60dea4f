// The effects of the printf and scanf families, which follow from their formats.
#pragma once

#include <cstdarg>
#include <cstddef>

#include "instrumented/imports/effects.hpp"

namespace fencepost::detail::instrumented::effects {

// Whether the values come after the format, or in a va_list that does.
enum class values { dots, list };

class value_list {
 public:
  value_list(const library_call& call, int format, values given) {
    if (given == values::dots) {
      call.arguments.start_list(list, format + 1);
    } else {
      va_copy(list, *call.pointer<std::va_list>(format + 1));
    }
  }
  value_list(const value_list&) = delete;
  value_list& operator=(const value_list&) = delete;
  ~value_list() { va_end(list); }

  std::va_list list;
};

// Char is char or wchar_t.
template <class Char>
void check_printed_values(const library_call& call, const Char* format, std::va_list list);
template <class Char>
void check_scanned_values(const library_call& call, const Char* format, std::va_list list);

// How many characters a buffer of this size receives.
std::size_t printed_extent(std::size_t limit, const char* format, std::va_list list);
std::size_t printed_extent(std::size_t limit, const wchar_t* format, std::va_list list);

template <int Format, values Given, class Char = char>
void prints(const library_call& call) {
  check_printed_values(call, call.pointer<Char>(Format), value_list(call, Format, Given).list);
}

template <int Limit, int Format, values Given, class Char = char>
void prints_to_buffer(const library_call& call) {
  prints<Format, Given, Char>(call);
  writes(call.pointer(0),
         sizeof(Char) * printed_extent(limit_of<Limit>(call), call.pointer<Char>(Format),
                                       value_list(call, Format, Given).list));
}

template <values Given, class Char = char>
void scans(const library_call& call) {
  check_scanned_values(call, call.pointer<Char>(1), value_list(call, 1, Given).list);
}

}  // namespace fencepost::detail::instrumented::effects
