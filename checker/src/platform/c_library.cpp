#include "platform/c_library.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "platform/loaded_objects.hpp"

namespace fencepost::detail::platform {

void* next_symbol(const char* name) { return dlsym(RTLD_NEXT, name); }

c_library_code find_c_library_code() {
  c_library_code found;
  for (const loaded_object& object : loaded_objects()) {
    if (object.code.empty()) continue;
    if (object.file_name().starts_with("libc.so")) found.library = object.code.back();
    if (object.bias != 0 && object.bias == getauxval(AT_BASE)) found.loader = object.code.back();
  }
  return found;
}

}  // namespace fencepost::detail::platform
