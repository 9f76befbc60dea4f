// Anonymous mappings.
#pragma once

namespace fencepost::detail::instrumented {

// Between runs: makes all that a model protected readable and writable again.
void undo_protections();

}  // namespace fencepost::detail::instrumented
