// The operations that a promoted access becomes. See promotion.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "platform/machine_state.hpp"

namespace fencepost::detail::instrumented {

// These go word by word. `kind` is that of the memory_access. A load that begins its instruction or
// its call may be a turn of a spin loop, and has a hash of what a hook's fingerprint would miss.
void load_promoted(const void* address, std::span<std::byte> loaded, std::uint8_t kind,
                   std::optional<std::uint64_t> registers);
void store_promoted(const void* address, std::span<const std::byte> stored, std::uint8_t kind);

void update_locked(const void* address, std::span<std::byte> found,
                   const platform::locked_update& update, std::uint64_t registers);
void machine_fence();

// memmove(), and with no `from` memset(). Returns false, having done nothing, unless a side of the
// call that is being hooked is promoted.
bool copy_promoted(void* to, const void* from, std::size_t size, int filling = 0);

}  // namespace fencepost::detail::instrumented
