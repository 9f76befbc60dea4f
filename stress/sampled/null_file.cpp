// The checker does not model files, so the linker sends these calls here. A scenario's /dev/null
// becomes a count of bytes in plain memory, which shows a race if two threads write at once.
#include <cstddef>
#include <cstdio>
#include <string_view>

namespace {

std::size_t bytes_discarded = 0;

std::FILE* null_file() { return reinterpret_cast<std::FILE*>(&bytes_discarded); }

}  // namespace

// The checker's own calls come here too, and go on to the C library.
extern "C" {

decltype(std::fopen) __real_fopen;
decltype(std::setvbuf) __real_setvbuf;
decltype(std::fseek) __real_fseek;
decltype(std::fwrite) __real_fwrite;
decltype(std::fclose) __real_fclose;

std::FILE* __wrap_fopen(const char* path, const char* mode) {
  return path == std::string_view("/dev/null") ? null_file() : __real_fopen(path, mode);
}

int __wrap_setvbuf(std::FILE* file, char* buffer, int mode, std::size_t size) {
  return file == null_file() ? 0 : __real_setvbuf(file, buffer, mode, size);
}

int __wrap_fseek(std::FILE* file, long offset, int origin) {
  return file == null_file() ? 0 : __real_fseek(file, offset, origin);
}

std::size_t __wrap_fwrite(const void* items, std::size_t size, std::size_t count, std::FILE* file) {
  if (file != null_file()) return __real_fwrite(items, size, count, file);
  bytes_discarded += size * count;
  return count;
}

int __wrap_fclose(std::FILE* file) { return file == null_file() ? 0 : __real_fclose(file); }

}  // extern "C"
