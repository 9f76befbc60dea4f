// The C library's functions on bytes and strings.
#include <algorithm>
#include <cstring>

#include "instrumented/front_end.hpp"
#include "instrumented/memory/promoted_access.hpp"

namespace fencepost::detail::instrumented {
namespace {

// In these, a call of the function itself reaches the library's: the second stack is in use.
void* copy_bytes(void* to, const void* from, std::size_t size) {
  if (this_run().promotions().tolerates_races() && copy_promoted(to, from, size)) return to;
  reads(from, size);
  writes(to, size);
  return std::memmove(to, from, size);
}

void* set_bytes(void* to, int value, std::size_t size) {
  if (this_run().promotions().tolerates_races() && copy_promoted(to, nullptr, size, value))
    return to;
  writes(to, size);
  return std::memset(to, value, size);
}

int compare_bytes(const void* left, const void* right, std::size_t size) {
  reads(left, size);
  reads(right, size);
  return std::memcmp(left, right, size);
}

const void* find_byte(const char* text, int value, std::size_t size) {
  const auto* found = static_cast<const char*>(std::memchr(text, value, size));
  reads(text, found != nullptr ? found - text + 1 : size);
  return found;
}

std::size_t bounded_length(const char* text, std::size_t limit) {
  const std::size_t length = strnlen(text, limit);
  reads(text, std::min(length + 1, limit));
  return length;
}

std::size_t length_of(const char* text) { return bounded_length(text, ~std::size_t{0} >> 1); }

int compare_bounded(const char* left, const char* right, std::size_t limit) {
  std::size_t same = 0;
  while (same < limit && left[same] == right[same] && left[same] != '\0') ++same;
  reads(left, std::min(same + 1, limit));
  reads(right, std::min(same + 1, limit));
  return std::strncmp(left, right, limit);
}

int compare_strings(const char* left, const char* right) {
  return compare_bounded(left, right, ~std::size_t{0} >> 1);
}

char* copy_string(char* to, const char* from) {
  return static_cast<char*>(copy_bytes(to, from, std::strlen(from) + 1));
}

char* copy_string_to_end(char* to, const char* from) {
  return copy_string(to, from) + std::strlen(from);
}

char* copy_padded(char* to, const char* from, std::size_t size) {
  const std::size_t length = bounded_length(from, size);
  set_bytes(to, 0, size);
  return static_cast<char*>(std::memcpy(to, from, length));
}

char* append_bounded(char* to, const char* from, std::size_t limit) {
  const std::size_t length = bounded_length(from, limit);
  char* const end = to + length_of(to);
  copy_bytes(end, from, length);
  set_bytes(end + length, 0, 1);
  return to;
}

char* append_string(char* to, const char* from) {
  return append_bounded(to, from, std::strlen(from) + 1);
}

const void* find_character(const char* text, int value) {
  return find_byte(text, value, std::strlen(text) + 1);
}

const char* find_last_character(const char* text, int value) {
  length_of(text);
  return std::strrchr(text, value);
}

const char* find_string(const char* text, const char* wanted) {
  const char* found = std::strstr(text, wanted);
  const std::size_t length = length_of(wanted);
  reads(text, found != nullptr ? found - text + length : std::strlen(text) + 1);
  return found;
}

}  // namespace

FENCEPOST_HOOK(__tsan_memcpy, &copy_bytes, FENCEPOST_FORWARD(memcpy));
FENCEPOST_HOOK(__tsan_memmove, &copy_bytes, FENCEPOST_FORWARD(memmove));
FENCEPOST_HOOK(__tsan_memset, &set_bytes, FENCEPOST_FORWARD(memset));

FENCEPOST_REPLACE(memcpy, &copy_bytes);
FENCEPOST_REPLACE(memmove, &copy_bytes);
FENCEPOST_REPLACE(memset, &set_bytes);
FENCEPOST_REPLACE(memcmp, &compare_bytes);
FENCEPOST_REPLACE(bcmp, &compare_bytes);
FENCEPOST_REPLACE(memchr, &find_byte);
FENCEPOST_REPLACE(strlen, &length_of);
FENCEPOST_REPLACE(strnlen, &bounded_length);
FENCEPOST_REPLACE(strcmp, &compare_strings);
FENCEPOST_REPLACE(strncmp, &compare_bounded);
FENCEPOST_REPLACE(strcpy, &copy_string);
FENCEPOST_REPLACE(stpcpy, &copy_string_to_end);
FENCEPOST_REPLACE(strncpy, &copy_padded);
FENCEPOST_REPLACE(strcat, &append_string);
FENCEPOST_REPLACE(strncat, &append_bounded);
FENCEPOST_REPLACE(strchr, &find_character);
FENCEPOST_REPLACE(strrchr, &find_last_character);
FENCEPOST_REPLACE(strstr, &find_string);

}  // namespace fencepost::detail::instrumented
