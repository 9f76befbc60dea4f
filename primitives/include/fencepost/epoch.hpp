// Epoch-based reclamation: readers mark their read sections, and a grace period outlasts them.
//
// For each read section and each grace period, one of two things holds: the section's end happens
// before the period is seen to have elapsed, or the start of the period happens before the
// section's body. So a writer that unlinks a node, and then lets a grace period pass, may reuse or
// free it. Every reader that could have seen the node has finished, and later readers see it
// unlinked.
//
// A reader needs a handle, which serves one thread at a time and may be moved. Any number of
// threads may attach, detach, read, retire and synchronize at once. Only synchronize() waits. It
// does so for as long as an earlier reader stays inside, but readers that keep coming cannot starve
// it.
//
// The memory orders are in <fencepost/epoch/grace_periods.hpp>.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <fencepost/epoch/grace_periods.hpp>
#include <fencepost/epoch/retired_list.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

template <class Entry>
class buffer_allocator;

class epoch_domain {
 public:
  class handle;
  class quiescent_handle;

  static constexpr std::size_t handle_limit = std::size_t{1} << 16;

  // `max_handles` is only a limit: memory and a grace period's cost follow the handles that exist.
  // Throws std::invalid_argument unless it is from 1 to handle_limit. Epochs wrap at 2^63, and
  // `first_epoch` lets a test start near there.
  explicit epoch_domain(std::size_t max_handles = handle_limit, std::uint64_t first_epoch = 0)
      : protocol_(first_epoch), max_handles_(max_handles) {
    if (max_handles != 0 && max_handles <= handle_limit) return;
    detail::fail<std::invalid_argument>("epoch_domain: max_handles is " +
                                        std::to_string(max_handles) + ", and must be from 1 to " +
                                        std::to_string(handle_limit));
  }

  std::size_t max_handles() const noexcept { return max_handles_; }

  // Goes up by one as each grace period starts.
  std::uint64_t current_epoch() const noexcept { return protocol_.current_epoch(); }

  // Returns nothing if there are max_handles() already, or if memory has run out.
  std::optional<handle> try_attach() noexcept;

  // Waits for a grace period. It never returns if the caller is inside a read section or online;
  // the handles' own synchronize() sees to that.
  void synchronize() noexcept { protocol_.synchronize(); }

  // The same in two parts, neither of which waits.
  [[nodiscard]] grace_period start_grace_period() noexcept { return protocol_.start(); }
  [[nodiscard]] static bool has_elapsed(grace_period& period) noexcept {
    return epoch_protocol::has_elapsed(period);
  }

  // Has deleter(node) called after a grace period, by whichever thread then retires or collects, or
  // at the latest by the domain's destructor. The deleter must not throw. This may be called inside
  // a read section. It allocates a small record, and throws std::bad_alloc if it cannot.
  template <class Node, class Deleter = std::default_delete<Node>>
  void retire(Node* node, Deleter&& deleter = {}) {
    if (!try_retire(node, std::forward<Deleter>(deleter))) detail::fail_for_memory();
  }

  // Returns false if memory has run out. The node is then still the caller's.
  template <class Node, class Deleter = std::default_delete<Node>>
  [[nodiscard]] bool try_retire(Node* node, Deleter&& deleter = {}) {
    return retired_.try_add(node, std::forward<Deleter>(deleter));
  }

  // Deletes the retired nodes that no reader can still see, and returns how many. Every 64th
  // retirement calls it. If no reader is in a section, one call deletes them all.
  std::size_t collect() noexcept { return retired_.collect(); }

 private:
  template <class Entry>
  friend class buffer_allocator;
  using slot = epoch_protocol::slot;

  bool try_count_handle() noexcept {
    // A count alone, here and in uncount_handle().
    std::size_t seen = handles_.load(order<"epoch.handles.read", std::memory_order_relaxed>);
    while (seen != max_handles_) {
      if (handles_.compare_exchange_weak(seen, seen + 1,
                                         order<"epoch.handles.add", std::memory_order_relaxed>))
        return true;
    }
    return false;
  }

  void uncount_handle() noexcept {
    handles_.fetch_sub(1, order<"epoch.handles.remove", std::memory_order_relaxed>);
  }

  slot* try_attach_counted() noexcept {
    slot* const claimed = protocol_.try_attach();
    if (claimed == nullptr) uncount_handle();
    return claimed;
  }

  slot* attach() {
    if (!try_count_handle()) {
      detail::fail<std::length_error>("epoch_domain: all " + std::to_string(max_handles_) +
                                      " handles are in use; raise max_handles");
    }
    slot* const claimed = try_attach_counted();
    if (claimed == nullptr) detail::fail_for_memory();
    return claimed;
  }

  epoch_protocol protocol_;
  retired_list retired_{protocol_};
  atomic<std::size_t> handles_{0};
  const std::size_t max_handles_;
};

// One thread's place in a domain, which must outlive it. One that has been moved from may only be
// destroyed or assigned to.
class epoch_domain::handle {
 public:
  // Throws std::length_error if the domain already has max_handles() handles, or std::bad_alloc.
  explicit handle(epoch_domain& domain) : handle(domain, domain.attach()) {}

  handle(handle&& other) noexcept
      : domain_(other.domain_), slot_(std::exchange(other.slot_, nullptr)) {}
  handle& operator=(handle other) noexcept {
    std::swap(domain_, other.domain_);
    std::swap(slot_, other.slot_);
    return *this;
  }

  ~handle() {
    if (slot_ == nullptr) return;
    assert(!in_section());
    epoch_slot_table::vacate(*slot_);
    domain_->uncount_handle();
  }

  epoch_domain& domain() const noexcept { return *domain_; }

  // Sections nest, and only the outermost counts. Both are wait-free. Prefer read_section.
  void enter() noexcept { domain_->protocol_.enter(*slot_); }
  void leave() noexcept { epoch_protocol::leave(*slot_); }
  bool in_section() const noexcept { return slot_->depth != 0; }

  // Waits for a grace period. Throws std::logic_error inside this handle's own read section, where
  // the wait could never end.
  void synchronize() {
    if (in_section()) {
      detail::fail<std::logic_error>(
          "epoch_domain: synchronize() inside the caller's own read section");
    }
    domain_->synchronize();
  }

 private:
  friend class epoch_domain;
  template <class Entry>
  friend class buffer_allocator;

  handle(epoch_domain& domain, slot* claimed) noexcept : domain_(&domain), slot_(claimed) {}

  epoch_domain* domain_;
  slot* slot_;
};

inline std::optional<epoch_domain::handle> epoch_domain::try_attach() noexcept {
  slot* const claimed = try_count_handle() ? try_attach_counted() : nullptr;
  return claimed != nullptr ? std::optional(handle(*this, claimed)) : std::nullopt;
}

// A handle for a thread that often comes to a point where it holds no protected pointer, as a
// mutator does at each safepoint poll. While it is online, all that the thread does between two
// such *quiescent states* is one read section, so reading costs nothing. A thread that is about to
// block goes offline, or grace periods would wait for it.
class epoch_domain::quiescent_handle {
 public:
  // It starts online. The first throws as a handle's constructor does.
  explicit quiescent_handle(epoch_domain& domain) : quiescent_handle(handle(domain)) {}
  explicit quiescent_handle(handle attached) noexcept : reader_(std::move(attached)) {
    go_online();
  }

  quiescent_handle(quiescent_handle&& other) noexcept = default;
  quiescent_handle& operator=(quiescent_handle other) noexcept {
    std::swap(reader_, other.reader_);
    std::swap(announced_, other.announced_);
    return *this;
  }
  ~quiescent_handle() {
    if (reader_.slot_ != nullptr) go_offline();
  }

  epoch_domain& domain() const noexcept { return reader_.domain(); }
  bool is_online() const noexcept { return reader_.in_section(); }

  // Unless a grace period has begun since the last call, this is one load. Requires being online.
  void quiescent_state() noexcept {
    assert(is_online());
    announced_ = domain().protocol_.renew(*reader_.slot_, announced_);
  }

  // Each does nothing if the handle is so already. Going offline is a quiescent state too.
  void go_offline() noexcept {
    if (is_online()) reader_.leave();
  }
  void go_online() noexcept {
    if (!is_online()) reader_.enter();
  }

  // Waits for a grace period, offline.
  void synchronize() noexcept {
    const bool was_online = is_online();
    go_offline();
    domain().synchronize();
    if (was_online) go_online();
  }

 private:
  template <class Entry>
  friend class buffer_allocator;

  handle reader_;
  std::uint64_t announced_ = 0;
};

// A read section that lasts for a scope. Its handle must not be moved meanwhile.
class [[nodiscard]] read_section {
 public:
  explicit read_section(epoch_domain::handle& reader) noexcept : reader_(&reader) {
    reader.enter();
  }
  // This costs nothing. The handle must stay online, with no quiescent state, until the scope ends.
  explicit read_section([[maybe_unused]] const epoch_domain::quiescent_handle& reader) noexcept {
    assert(reader.is_online());
  }

  read_section(const read_section&) = delete;
  read_section& operator=(const read_section&) = delete;
  ~read_section() {
    if (reader_ != nullptr) reader_->leave();
  }

 private:
  epoch_domain::handle* reader_ = nullptr;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
