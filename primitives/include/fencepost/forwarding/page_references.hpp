// Keeps a page from being recycled while threads copy objects out of it.
//
// The count starts at one, for the page's owner. Any threads may call anything at once.
//
//  - Zero is final: no retain() succeeds after it.
//  - Whatever any thread did before its release() happens before whatever follows a retain() that
//    fails, a released() that is true, or retire(). A retain() that succeeds receives nothing.
#pragma once

#include <atomic>
#include <cstdint>
#include <stdexcept>

#include <fencepost/failure.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class page_references {
 public:
  // True if the page may be read until the matching release(). Lock-free.
  [[nodiscard]] bool retain() noexcept {
    for (std::int64_t seen = read(); seen > 0; seen = read()) {
      // Atomicity alone keeps the count above zero; the page was published before relocation began.
      if (count_.compare_exchange_weak(
              seen, seen + 1, order<"forwarding.page.retain", std::memory_order_relaxed>)) {
        return true;
      }
    }
    return false;
  }

  // Throws std::logic_error if the page was released already, which it stays.
  void release() {
    // Releases the holder's reads and insertions to "forwarding.page.read". Every later change is a
    // read-modify-write, so the zero carries them all.
    if (count_.fetch_sub(1, order<"forwarding.page.release", std::memory_order_release>) <= 0) {
      detail::fail<std::logic_error>("page references: release() without a reference");
    }
  }

  bool released() const noexcept { return read() <= 0; }

  // For the owner: gives up its reference and waits for the others. Then the page may be reused.
  void retire() {
    release();
    spin_until([&] { return released(); });
  }

 private:
  std::int64_t read() const noexcept {
    // Acquires from every "forwarding.page.release" when it reads zero.
    return count_.load(order<"forwarding.page.read", std::memory_order_acquire>);
  }

  atomic<std::int64_t> count_{1};  // signed, so that a release too many cannot revive the page
};

}  // namespace fencepost::inline FENCEPOST_BUILD
