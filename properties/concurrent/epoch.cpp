// Generated scenarios of <fencepost/epoch.hpp>: a register whose old versions are overwritten after
// a grace period, against an int.
#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <fencepost/epoch.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using fencepost::epoch_domain;
using fencepost::read_section;

// Every version exists from the start and the link is relaxed, so only the epochs can keep a reader
// and the overwriting apart.
class versioned_register {
 public:
  explicit versioned_register(const fencepost::scenario& calls)
      : versions_(calls.size() + 1),
        epochs_(std::max<std::size_t>(calls.threads.size(), 1)),
        readers_(epochs_.max_handles()) {
    for (std::size_t version = 0; version < versions_.size(); ++version) {
      versions_.set(version, static_cast<int>(version));
    }
    for (std::optional<epoch_domain::handle>& each : readers_) each.emplace(epochs_);
  }

  int read(caller by, int nested) {
    epoch_domain::handle& reader = joined(by);
    const read_section section(reader);
    const int version = current_.load(std::memory_order_relaxed);
    if (nested != 0) const read_section inner(reader);
    return versions_.get(version);
  }

  int replace(caller by) {
    const int old = current_.exchange(by.id + 1, std::memory_order_relaxed);
    epochs_.synchronize();
    versions_.set(old, -1);
    return old;
  }

  // Gives the slot up, so that the next read may take another.
  void leave(caller by) {
    if (by.thread != 0 && reader_of(by)) fencepost::reach("vacated");
    reader_of(by).reset();
  }

 private:
  // The setup and the teardown borrow the first thread's handle.
  std::optional<epoch_domain::handle>& reader_of(caller by) {
    return readers_[std::max(by.thread - 1, 0)];
  }

  epoch_domain::handle& joined(caller by) {
    std::optional<epoch_domain::handle>& reader = reader_of(by);
    return reader ? *reader : reader.emplace(epochs_);
  }

  fencepost::cells<int> versions_;
  fencepost::atomic<int> current_{0};
  epoch_domain epochs_;
  std::vector<std::optional<epoch_domain::handle>> readers_;
};

fencepost::any_specification epoch_calls() {
  fencepost::specification<versioned_register, int> spec("epoch_calls()");
  spec.operation(
          "read", &versioned_register::read, [](int version, int /*nested*/) { return version; },
          fencepost::one_of{0, 1})
      .weight(2);
  spec.operation("replace", &versioned_register::replace,
                 [](int& version, caller by) { return std::exchange(version, by.id + 1); });
  spec.operation("leave", &versioned_register::leave);
  return spec;
}

const scenario_property epoch_property("epoch", epoch_calls, 3,
                                       {.shape = {.setup_calls = 2, .parallel_calls = 4},
                                        .model = {.must_reach = {"vacated"}, .spurious = 0}});

}  // namespace
