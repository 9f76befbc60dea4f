// The intrusive stack, and the epochs that make its pops safe.
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <fencepost/epoch.hpp>
#include <fencepost/intrusive_stack.hpp>

#include "harness.hpp"

namespace {

using fencepost::stress::require;
using fencepost::stress::worker;

struct parcel : fencepost::stack_node<parcel> {
  std::size_t stamp = 0;
  int deliveries = 0;
};

void deliver(parcel* first, const std::vector<parcel>& all) {
  for (parcel* each = first; each != nullptr; each = each->next()) {
    require(each->stamp == static_cast<std::size_t>(each - all.data()) + 1, "the payload is whole");
    require(++each->deliveries == 1, "a node is taken once");
  }
}

struct settings {
  std::uint64_t value;
  std::uint64_t complement;
};

}  // namespace

// No node returns to the stack, so its own orders are all that publishes the payloads.
FENCEPOST_STRESS(stack, delivers_each_node_once) {
  constexpr std::size_t per_thread = 600;
  std::vector<parcel> parcels(per_thread * round.threads());
  fencepost::intrusive_stack<parcel> stack;
  round.parallel([&](worker& self) {
    const std::size_t end = per_thread * (self.index() + 1);
    for (std::size_t next = end - per_thread; next != end;) {
      parcel* first = &parcels[next];
      parcel* last = nullptr;
      do {
        if (last != nullptr) last->set_next(&parcels[next]);
        last = &parcels[next];
        last->stamp = ++next;
      } while (next != end && self.one_in(3));
      stack.prepend(first, last);
      self.maybe_yield();
      deliver(self.one_in(32) ? stack.pop_all() : stack.pop(), parcels);
    }
  });
  deliver(stack.pop_all(), parcels);
  for (const parcel& each : parcels) require(each.deliveries == 1, "no node is lost");
}

// Handles come and go, so that slots pass between threads too.
FENCEPOST_STRESS(epoch, readers_never_see_reclaimed_data) {
  fencepost::epoch_domain epochs(round.threads());
  std::atomic<settings*> current{new settings{0, ~std::uint64_t{0}}};
  const auto read = [&](fencepost::epoch_domain::handle& reader, worker& self) {
    const fencepost::read_section section(reader);
    const settings* seen = current.load(std::memory_order_acquire);
    if (self.one_in(4)) const fencepost::read_section nested(reader);
    self.maybe_yield();
    require(seen->value == ~seen->complement, "a reader never sees reclaimed data");
  };
  const auto replace = [&](fencepost::epoch_domain::handle& writer, std::uint64_t value) {
    settings* old = current.exchange(new settings{value, ~value}, std::memory_order_acq_rel);
    writer.synchronize();
    // Volatile, or the compiler would drop a store to memory that is about to be freed.
    *static_cast<volatile std::uint64_t*>(&old->complement) = old->value;
    delete old;
  };
  round.parallel([&](worker& self) {
    for (int visit = 0; visit < 8; ++visit) {
      fencepost::epoch_domain::handle own(epochs);
      for (int step = 0; step < 40; ++step) read(own, self);
      if (self.one_in(2)) replace(own, self.random());
    }
  });
  delete current.load(std::memory_order_relaxed);
}

// Nobody waits, and the readers announce quiescent states in place of marking their sections.
FENCEPOST_STRESS(epoch, retired_data_outlives_its_readers) {
  fencepost::epoch_domain epochs;
  std::atomic<settings*> current{new settings{0, ~std::uint64_t{0}}};
  const auto spoil_and_delete = [](settings* old) {
    *static_cast<volatile std::uint64_t*>(&old->complement) = old->value;
    delete old;
  };
  round.parallel([&](worker& self) {
    fencepost::epoch_domain::quiescent_handle own(epochs);
    for (int step = 0; step < 200; ++step) {
      const settings* seen = current.load(std::memory_order_acquire);
      if (const std::uint64_t value = self.random(); self.one_in(4)) {
        epochs.retire(current.exchange(new settings{value, ~value}, std::memory_order_acq_rel),
                      spoil_and_delete);
      }
      if (self.one_in(8)) epochs.collect();
      self.maybe_yield();
      require(seen->value == ~seen->complement, "a reader never sees reclaimed data");
      self.one_in(8) ? own.go_offline() : own.quiescent_state();
      own.go_online();
    }
  });
  delete current.load(std::memory_order_relaxed);
}
