#pragma once

#include <atomic>

inline constexpr auto relaxed = std::memory_order_relaxed;
