// Models of <fencepost/epoch.hpp>.
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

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

  void unlink() {
    linked_.store(false, fencepost::order<"model.epoch.unlink", std::memory_order_relaxed>);
  }
  void overwrite() { payload_.set(0); }

  void retire(epoch_domain& epochs) {
    unlink();
    epochs.synchronize();
    overwrite();
  }

  void retire_later(epoch_domain& epochs) {
    unlink();
    epochs.retire(this, [](retirable* self) { self->overwrite(); });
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

FENCEPOST_MODEL(epoch, reader_attaches_during_a_grace_period, .must_reach = {"read", "unlinked"},
                .claim = "A reader that attaches and detaches during a grace period is covered.") {
  epoch_domain epochs;
  retirable data;
  parallel(
      [&] {
        epoch_domain::handle reader(epochs);
        data.read_in_section(reader);
      },
      [&] { data.retire(epochs); });
}

FENCEPOST_MODEL(epoch, slots_grow_for_racing_readers, .spurious = 0, .check_leaks = true,
                .claim = "Two readers that attach at once get different slots.") {
  epoch_domain epochs;
  std::array<std::optional<epoch_domain::handle>, 2> readers;
  fencepost::parallel_n(2, [&](int self) { readers[self].emplace(epochs); });
  const read_section section(*readers[0]);
  check(!readers[1]->in_section(), "the slots differ");
}

FENCEPOST_MODEL(epoch, slot_has_one_holder, .must_reach = {"both held it", "refused"},
                .claim = "The only slot passes from one reader to the next, or is refused.") {
  epoch_domain epochs(1);
  std::optional<epoch_domain::handle> first(std::in_place, epochs);
  parallel(
      [&] {
        { const read_section section(*first); }
        first.reset();
      },
      [&] {
        std::optional<epoch_domain::handle> second = epochs.try_attach();
        if (second) const read_section section(*second);
        reach(second ? "both held it" : "refused");
      });
}

FENCEPOST_MODEL(epoch, slot_passes_between_threads, .must_reach = {"both read", "refused"},
                .engines = engine::rc11,
                .claim = "A slot has one holder at a time, and protects each holder in turn.") {
  epoch_domain epochs(1);
  retirable data;
  const auto visit = [&] {
    std::optional<epoch_domain::handle> reader = epochs.try_attach();
    if (reader) data.read_in_section(*reader);
    return reader.has_value();
  };
  bool first = false;
  bool second = false;
  parallel([&] { first = visit(); }, [&] { second = visit(); }, [&] { data.retire(epochs); });
  check(first || second, "a free slot is never refused");
  reach(first && second ? "both read" : "refused");
}

FENCEPOST_MODEL(
    epoch, a_thread_never_counts_twice, .spurious = 0, .relacy_preemptions = 3,
    .claim = "Two threads that give up and retake their handles fit in a limit of two.") {
  epoch_domain epochs(2);
  std::optional<epoch_domain::handle> first(std::in_place, epochs);
  std::optional<epoch_domain::handle> second(std::in_place, epochs);
  parallel([&] { first.emplace(epochs); }, [&] { second.emplace(epochs); });
}

FENCEPOST_MODEL(
    epoch, quiescent_state_ends_a_section, .must_reach = {"read", "unlinked"},
    .claim = "A grace period waits for an online reader's quiescent state, and no longer.") {
  epoch_domain epochs;
  epoch_domain::quiescent_handle reader(epochs);
  retirable data;
  parallel(
      [&] {
        data.read();
        fencepost::assume(epochs.current_epoch() != 0);
        reader.quiescent_state();
        data.read();
      },
      [&] { data.retire(epochs); });
}

FENCEPOST_MODEL(epoch, offline_reader_delays_nothing, .must_reach = {"read", "unlinked"},
                .claim = "A reader is protected from going online until it goes offline.") {
  epoch_domain epochs;
  epoch_domain::quiescent_handle reader(epochs);
  reader.go_offline();
  retirable data;
  parallel(
      [&] {
        reader.go_online();
        data.read();
        reader.go_offline();
      },
      [&] { data.retire(epochs); });
}

FENCEPOST_MODEL(epoch, retired_node_outlives_its_readers, .must_reach = {"deleted", "deferred"},
                .check_leaks = true,
                .claim = "A retired node is deleted only after the sections that could see it.") {
  retirable data;
  epoch_domain epochs;
  epoch_domain::handle reader(epochs);
  std::size_t deleted = 0;
  parallel([&] { data.read_in_section(reader); },
           [&] {
             data.retire_later(epochs);
             deleted = epochs.collect();
           });
  reach(deleted == 1 ? "deleted" : "deferred");
  check(deleted + epochs.collect() == 1, "it is deleted once");
}

FENCEPOST_MODEL(epoch, collectors_take_turns, .must_reach = {"first", "second"},
                .check_leaks = true,
                .claim = "Of two threads that collect, one deletes a node that was deferred.") {
  retirable data;
  epoch_domain epochs;
  epoch_domain::handle reader(epochs);
  reader.enter();
  data.retire_later(epochs);
  check(epochs.collect() == 0, "the section defers it");
  reader.leave();
  std::array<std::size_t, 2> deleted{};
  fencepost::parallel_n(2, [&](int self) { deleted[self] = epochs.collect(); });
  check(deleted[0] + deleted[1] == 1, "it is deleted once");
  reach(deleted[0] == 1 ? "first" : "second");
}

FENCEPOST_MODEL(
    epoch, two_writers_wait_for_one_reader, .must_reach = {"read", "unlinked"},
    .claim = "A grace period that another overlaps still waits for an earlier reader.") {
  epoch_domain epochs(1);
  epoch_domain::handle reader(epochs);
  retirable data;
  reader.enter();
  parallel(
      [&] {
        data.read();
        reader.leave();
      },
      [&] { data.retire(epochs); }, [&] { static_cast<void>(epochs.start_grace_period()); });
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
