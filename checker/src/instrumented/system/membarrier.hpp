// The membarrier system call.
#pragma once

namespace fencepost::detail::instrumented {

long membarrier_call(int command, unsigned flags);

}  // namespace fencepost::detail::instrumented
