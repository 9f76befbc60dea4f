// The checked side of the seam. Include <fencepost/sync.hpp> instead.
#pragma once

#include <fencepost/checked/atomic.hpp>
#include <fencepost/checked/blocking.hpp>
#include <fencepost/checked/cell.hpp>
