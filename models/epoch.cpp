// Models of <fencepost/epoch.hpp>.
#include <atomic>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include <fencepost/epoch.hpp>
#include <fencepost/model.hpp>

namespace {

using fencepost::check;
using fencepost::engine;
using fencepost::epoch_domain;
using fencepost::parallel;
using fencepost::reach;
using fencepost::read_section;

// Data that a writer unlinks and then overwrites. The link is relaxed, so that only the epochs can
// keep a reader and the overwriting apart.
class retirable {
 public:
  // Call inside a read section.
  void read() const {
    if (!linked_.load(fencepost::order<"model.epoch.find", std::memory_order_relaxed>)) {
      return reach("unlinked");
    }
    check(payload_.get() == 7, "a reader never sees reclaimed data");
    reach("read");
  }

  void read_in_section(epoch_domain::handle& reader) const {
    const read_section section(reader);
    read();
  }

  void retire(epoch_domain& epochs) {
    linked_.store(false, fencepost::order<"model.epoch.unlink", std::memory_order_relaxed>);
    epochs.synchronize();
    payload_.set(0);
  }

 private:
  fencepost::atomic<bool> linked_{true};
  fencepost::cell<int> payload_{7};
};

}  // namespace

FENCEPOST_MODEL(epoch, reader_finishes_or_sees_unlink, .must_reach = {"read", "unlinked"},
                .claim = "A read section ends before a grace period does, or sees the unlink.") {
  epoch_domain epochs(1);
  epoch_domain::handle reader(epochs);
  retirable data;
  parallel([&] { data.read_in_section(reader); }, [&] { data.retire(epochs); });
}

FENCEPOST_MODEL(epoch, earlier_sections_are_covered, .must_reach = {"read", "unlinked"},
                .claim = "Finding a reader in a newer section also orders its earlier ones.") {
  epoch_domain epochs(1);
  epoch_domain::handle reader(epochs);
  retirable data;
  parallel(
      [&] {
        data.read_in_section(reader);
        data.read_in_section(reader);
      },
      [&] { data.retire(epochs); });
}

FENCEPOST_MODEL(epoch, inner_exit_keeps_protection, .must_reach = {"read", "unlinked"},
                .claim = "Entering and leaving a nested section does not end the outer one.") {
  epoch_domain epochs(1);
  epoch_domain::handle reader(epochs);
  retirable data;
  parallel(
      [&] {
        const read_section outer(reader);
        data.read_in_section(reader);
        data.read();
      },
      [&] { data.retire(epochs); });
}

FENCEPOST_MODEL(epoch, survives_wraparound, .must_reach = {"read", "unlinked"},
                .claim = "A grace period that wraps the counter still waits for older readers.") {
  epoch_domain epochs(1, (std::uint64_t{1} << 63) - 1);
  epoch_domain::handle reader(epochs);
  retirable data;
  parallel([&] { data.read_in_section(reader); }, [&] { data.retire(epochs); });
}

FENCEPOST_MODEL(epoch, later_reader_does_not_delay_it, .must_reach = {"unlinked"},
                .claim = "A grace period does not wait for a section that began in its epoch.") {
  epoch_domain epochs(2);
  epoch_domain::handle early(epochs);
  epoch_domain::handle late(epochs);
  retirable data;
  early.enter();
  parallel([&] { data.retire(epochs); },
           [&] {
             fencepost::assume(epochs.current_epoch() != 0);
             late.enter();
             early.leave();
             data.read();
           });
  // Only now, so a writer that waited for this section would be a livelock.
  late.leave();
}

FENCEPOST_MODEL(epoch, slot_passes_between_threads, .must_reach = {"both read", "refused"},
                .engines = engine::rc11,
                .claim = "A slot has one holder at a time, and protects each holder in turn.") {
  epoch_domain epochs(1);
  retirable data;
  const auto visit = [&] {
    try {
      epoch_domain::handle reader(epochs);
      data.read_in_section(reader);
      return true;
    } catch (const std::length_error&) {
      return false;
    }
  };
  bool first = false;
  bool second = false;
  parallel([&] { first = visit(); }, [&] { second = visit(); }, [&] { data.retire(epochs); });
  check(first || second, "a free slot is never refused");
  reach(first && second ? "both read" : "refused");
}

FENCEPOST_MODEL(epoch, a_thread_never_counts_twice,
                .claim = "Two threads that give up and retake their slots fit in two slots.") {
  epoch_domain epochs(2);
  std::optional<epoch_domain::handle> first(std::in_place, epochs);
  std::optional<epoch_domain::handle> second(std::in_place, epochs);
  parallel([&] { first.emplace(epochs); }, [&] { second.emplace(epochs); });
}

FENCEPOST_MODEL(epoch, two_readers_and_two_writers, .must_reach = {"read", "unlinked"},
                .engines = engine::rc11,
                .claim = "Overlapping grace periods each wait for every reader that they must.") {
  epoch_domain epochs(2);
  epoch_domain::handle first(epochs);
  epoch_domain::handle second(epochs);
  retirable left;
  retirable right;
  const auto read_both = [&](epoch_domain::handle& reader) {
    const read_section section(reader);
    left.read();
    right.read();
  };
  parallel([&] { read_both(first); }, [&] { read_both(second); }, [&] { left.retire(epochs); },
           [&] { right.retire(epochs); });
}

FENCEPOST_MODEL(epoch, reading_outside_a_section_races, .expect = "data-race",
                .claim = "A grace period does not protect a reader that is in no section.") {
  epoch_domain epochs(1);
  retirable data;
  parallel([&] { data.read(); }, [&] { data.retire(epochs); });
}

FENCEPOST_MODEL(epoch, synchronizing_inside_a_section_hangs, .expect = "livelock",
                .claim = "A thread that synchronizes inside its own section waits for ever.") {
  epoch_domain epochs(1);
  epoch_domain::handle reader(epochs);
  parallel([&] {
    const read_section section(reader);
    epochs.synchronize();
  });
}
