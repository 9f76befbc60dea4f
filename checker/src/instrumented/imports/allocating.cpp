// Functions of the C library that allocate for their caller. Its own would not use the model's
// heap.
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "instrumented/hooks/entry.hpp"
#include "instrumented/imports/formats.hpp"

namespace fencepost::detail::instrumented {
namespace {

int print_to_new_block(char** text, const char* format, std::va_list values) {
  std::va_list copy;
  va_copy(copy, values);
  effects::check_printed_values({{}, "asprintf"}, format, copy);
  va_end(copy);
  va_copy(copy, values);
  const int length = std::vsnprintf(nullptr, 0, format, copy);
  va_end(copy);
  if (length < 0) return length;
  const std::size_t size = static_cast<std::size_t>(length) + 1;
  auto* const block = static_cast<char*>(std::malloc(size));
  writes(text, sizeof *text);
  writes(block, size);
  *text = block;
  return std::vsnprintf(block, size, format, values);
}

}  // namespace

FENCEPOST_REPLACE(vasprintf, &print_to_new_block);

}  // namespace fencepost::detail::instrumented

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" [[gnu::weak]] int asprintf(char** text, const char* format, ...) noexcept {
  std::va_list values;
  va_start(values, format);
  const int length = vasprintf(text, format, values);
  va_end(values);
  return length;
}

extern "C" [[gnu::weak]] void* reallocarray(void* memory, std::size_t count,
                                            std::size_t size) noexcept {
  std::size_t total = 0;
  if (!__builtin_mul_overflow(count, size, &total)) return std::realloc(memory, total);
  errno = ENOMEM;
  return nullptr;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
