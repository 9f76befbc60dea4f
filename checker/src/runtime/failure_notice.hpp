// Lets a search tell the process that watches it of a failure, before it has put that into words.
// The time limit is for searching, and must not end a search that is only writing its report.
#pragma once

#include <atomic>

#include <fencepost/vocabulary.hpp>

namespace fencepost::detail {

struct failure_notice {
  std::atomic<failure_kind> kind{};
  std::atomic<bool> is_given{false};
};

// In memory that the watching process shares, or null if none watches.
inline constinit failure_notice* notice_to_watcher = nullptr;

inline void give_notice_of(failure_kind found) {
  if (notice_to_watcher == nullptr) return;
  notice_to_watcher->kind = found;
  notice_to_watcher->is_given = true;
}

// For a process that goes on to another search.
inline void withdraw_notice() {
  if (notice_to_watcher != nullptr) notice_to_watcher->is_given = false;
}

inline bool has_given_notice() {
  return notice_to_watcher != nullptr && notice_to_watcher->is_given;
}

}  // namespace fencepost::detail
