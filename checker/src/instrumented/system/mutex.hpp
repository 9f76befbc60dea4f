// A mutex that is known by its address alone, for calls that lock one of their own.
#pragma once

namespace fencepost::detail::instrumented {

// `trying` returns false instead of waiting.
bool acquire_mutex(const void* mutex, bool trying);
void release_mutex(const void* mutex);

}  // namespace fencepost::detail::instrumented
