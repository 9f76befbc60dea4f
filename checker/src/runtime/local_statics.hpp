// The C++ runtime's guards for local statics, with the initialiser run outside the model. Such a
// static is made once and then outlives every execution, like a namespace-scope object.
#pragma once

#include <cstdint>

namespace fencepost::detail {

int acquire_guard_outside_model(std::int64_t* guard);
void release_guard_outside_model(std::int64_t* guard) noexcept;
void abort_guard_outside_model(std::int64_t* guard) noexcept;

}  // namespace fencepost::detail
