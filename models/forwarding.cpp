// Models of <fencepost/forwarding_table.hpp>.
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include <fencepost/forwarding_table.hpp>
#include <fencepost/model.hpp>

namespace {

using fencepost::check;
using fencepost::forwarding_table;
using fencepost::parallel;
using fencepost::reach;

// A page with one live object. Thread n copies it to offset n.
struct evacuation {
  std::uint64_t forward(std::uint64_t self) {
    bool copied = false;
    const std::uint64_t place = table.forward(
        0,
        [&] {
          copied = true;
          copies.set(self, source.get());
          return self;
        },
        [&](std::uint64_t loser) {
          check(loser == self, "a thread abandons only its own copy");
          copies.set(loser, 0);
          reach("abandoned");
        });
    check(copies.get(place) == 7, "the destination is whole");
    if (!copied) reach("adopted");
    return place;
  }

  std::uint64_t forward_and_recycle() {
    const std::uint64_t place = forward(0);
    table.page().retire();
    source.set(0);
    return place;
  }

  forwarding_table table{1};
  fencepost::cell<int> source{7};
  fencepost::cells<int> copies{3};
};

// The next index after `index` whose probing starts at the table's last entry, so that it wraps.
std::size_t next_colliding(const forwarding_table& table, std::size_t index) {
  while (table.home_of(++index) != table.capacity() - 1) {
  }
  return index;
}

}  // namespace

FENCEPOST_MODEL(forwarding, lookup_sees_the_whole_copy, .must_reach = {"found", "missed"},
                .claim = "A lookup that finds a destination sees the copy that was made there.") {
  evacuation page;
  parallel([&] { page.forward(1); },
           [&] {
             const std::optional<std::uint64_t> place = page.table.find(0);
             if (place) check(page.copies.get(*place) == 7, "the destination is whole");
             reach(place ? "found" : "missed");
           });
}

FENCEPOST_MODEL(forwarding, racers_agree, .must_reach = {"abandoned", "adopted"},
                .claim = "Two threads that move one object agree on one whole copy.") {
  evacuation page;
  std::uint64_t places[2]{};
  fencepost::parallel_n(2, [&](int self) { places[self] = page.forward(self); });
  check(places[0] == places[1], "there is one destination");
  check(page.table.find(0) == places[0], "the table keeps it");
}

FENCEPOST_MODEL(forwarding, colliding_objects_keep_their_own,
                .claim = "Objects that race for one entry each keep their own destination.") {
  forwarding_table table(2);
  const std::size_t first = next_colliding(table, 0);
  const std::size_t second = next_colliding(table, first);
  std::uint64_t places[2]{};
  parallel(
      [&] {
        check(table.insert(first, 10) == 10, "an uncontested object gets its offset");
        places[0] = table.insert(second, 20);
      },
      [&] { places[1] = table.insert(second, 21); });
  check(places[0] == places[1] && places[0] >= 20, "the contested object has one destination");
  check(table.find(first) == 10 && table.find(second) == places[0], "lookups find both");
}

FENCEPOST_MODEL(forwarding, page_outlives_every_copy, .must_reach = {"abandoned", "adopted"},
                .claim =
                    "The page is recycled only after a mutator's copying, and a mutator that "
                    "comes too late finds the destination.") {
  evacuation page;
  std::uint64_t places[2]{};
  parallel([&] { places[0] = page.forward_and_recycle(); }, [&] { places[1] = page.forward(1); });
  check(places[0] == places[1], "there is one destination");
}

FENCEPOST_MODEL(forwarding, two_mutators_and_the_owner, .must_reach = {"abandoned", "adopted"},
                .relacy_preemptions = 2,
                .claim = "With three racers too, all agree and the page outlives their copying.") {
  evacuation page;
  std::uint64_t places[3]{};
  parallel([&] { places[0] = page.forward_and_recycle(); }, [&] { places[1] = page.forward(1); },
           [&] { places[2] = page.forward(2); });
  check(places[0] == places[1] && places[1] == places[2], "there is one destination");
}

FENCEPOST_MODEL(forwarding, released_page_has_no_pending_copy, .must_reach = {"copied", "refused"},
                .claim = "Once the page is released, a copy that a mutator made is in the table.") {
  evacuation page;
  parallel(
      [&] {
        page.table.page().retire();
        if (page.copies.get(1) == 0) return;
        check(page.table.find(0) == 1, "the table has the copy");
        reach("copied");
      },
      [&] {
        try {
          page.forward(1);
        } catch (const std::logic_error&) {
          reach("refused");
        }
      });
}

FENCEPOST_MODEL(forwarding, zero_is_final, .must_reach = {"retained", "refused"},
                .claim = "Once the count has reached zero, no thread retains the page again.") {
  fencepost::page_references references;
  fencepost::cell<int> page{7};
  parallel(
      [&] {
        references.retire();
        page.set(0);
      },
      [&] {
        if (!references.retain()) return reach("refused");
        check(page.get() == 7, "a retained page has not been recycled");
        references.release();
        reach("retained");
      });
  check(references.released() && !references.retain(), "the page stays released");
}

FENCEPOST_MODEL(forwarding, copying_without_a_reference_races, .expect = "data-race",
                .claim = "A missed lookup alone does not keep the page from being recycled.") {
  evacuation page;
  parallel([&] { page.forward_and_recycle(); },
           [&] {
             if (!page.table.find(0)) page.copies.set(1, page.source.get());
           });
}

FENCEPOST_MODEL(forwarding, retiring_early_throws, .expect = "exception",
                .claim = "An object that its page's owner never forwarded cannot be forwarded.") {
  evacuation page;
  parallel([&] { page.table.page().retire(); }, [&] { page.forward(1); });
}
