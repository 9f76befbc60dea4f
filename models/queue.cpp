// Models of <fencepost/buffer_queue.hpp>.
#include <array>
#include <cstddef>
#include <deque>
#include <initializer_list>
#include <utility>

#include <fencepost/buffer_queue.hpp>
#include <fencepost/model.hpp>

namespace {

using fencepost::check;
using fencepost::engine;
using fencepost::parallel;
using fencepost::parallel_n;
using fencepost::reach;

using card_allocator = fencepost::buffer_allocator<int>;
using card_list = fencepost::buffer_list<int>;

// A set of two-entry buffers, and a handle for each worker.
struct card_log {
  explicit card_log(std::size_t workers, std::size_t threshold = 10)
      : pool({.capacity = 2, .cache_size = 0, .transfer_threshold = threshold}) {
    for (std::size_t i = 0; i < workers; ++i) handles.emplace_back(pool);
  }

  // Logs the cards from `first` up to `end`, and flushes.
  void log(int worker, int first, int end) {
    fencepost::local_queue<int> queue(set, handles[worker]);
    for (int card = first; card < end; ++card) queue.log(card);
    queue.flush();
  }

  // The same cards in a private list, for models of the merge alone.
  card_list list_of(int first, int end) {
    log(0, first, end);
    return set.take_all();
  }

  card_allocator pool;
  std::deque<card_allocator::handle> handles;
  fencepost::queue_set<int> set{pool};
};

// Counts visits in plain cells, so that two workers on one card race.
class card_tally {
 public:
  explicit card_tally(std::size_t cards) : visits_(cards) {}

  void operator()(int card) { visits_.set(card, visits_.get(card) + 1); }

  void check_once_each() const {
    for (std::size_t card = 0; card < visits_.size(); ++card) {
      check(visits_.get(card) == 1, "every entry is visited once");
    }
  }

 private:
  fencepost::cells<int> visits_;
};

// The list must hold each card below `cards` once, and its count and tail must be right.
void check_and_dispose(card_log& cards_log, card_list list, std::size_t cards) {
  check(list.entries() == cards, "the count is the sum of the buffers' sizes");
  const fencepost::buffer<int>* last = nullptr;
  for (const auto* each = list.head(); each != nullptr; each = each->next()) last = each;
  check(list.tail() == last, "the tail is the one buffer with a null link");
  card_tally tally(cards);
  list.for_each(tally);
  tally.check_once_each();
  cards_log.pool.dispose(std::move(list));
}

}  // namespace

FENCEPOST_MODEL(queue, merges_agree_on_tail_and_count,
                .must_reach = {"first is the tail", "second is the tail"}, .check_leaks = true,
                .claim = "After racing merges the count is exact, and one merger set the tail.") {
  card_log cards(1);
  std::array<card_list, 2> lists{cards.list_of(0, 3), cards.list_of(3, 4)};
  const fencepost::buffer<int>* first_tail = lists[0].tail();
  parallel_n(2, [&](int self) { cards.set.merge(std::move(lists[self])); });
  card_list all = cards.set.take_all();
  reach(all.tail() == first_tail ? "first is the tail" : "second is the tail");
  check_and_dispose(cards, std::move(all), 4);
}

FENCEPOST_MODEL(queue, flush_delivers_every_entry, .check_leaks = true,
                .claim = "Entries that two workers log and flush are all there after the join.") {
  card_log cards(2);
  fencepost::local_queue<int> first(cards.set, cards.handles[0]);
  fencepost::local_queue<int> second(cards.set, cards.handles[1]);
  for (const int card : {0, 1, 2}) first.log(card);
  parallel(
      [&] {
        first.log(3);
        first.flush();
      },
      [&] {
        second.log(4);
        second.flush();
      });
  check_and_dispose(cards, cards.set.take_all(), 5);
}

FENCEPOST_MODEL(queue, empty_flush_changes_nothing, .must_reach = {"before", "after"},
                .check_leaks = true,
                .claim = "An empty flush leaves the tail alone, and the count never overshoots.") {
  card_log cards(2);
  parallel([&] { cards.log(0, 0, 1); },
           [&] {
             cards.log(1, 0, 0);
             const std::size_t entries = cards.set.entries();
             check(entries <= 1, "the count holds only logged entries");
             reach(entries == 0 ? "before" : "after");
           });
  check_and_dispose(cards, cards.set.take_all(), 1);
}

FENCEPOST_MODEL(queue, buffer_has_one_claimer, .must_reach = {"shared", "one took all"},
                .check_leaks = true,
                .claim = "Racing claimers visit each entry once, and leave the list intact.") {
  card_log cards(1);
  cards.log(0, 0, 3);
  fencepost::claim_cursor<int> cursor(cards.set.start_processing());
  card_tally tally(3);
  std::array<bool, 2> worked{};
  parallel_n(2, [&](int self) {
    cursor.drain([&](int card) {
      tally(card);
      worked[self] = true;
    });
  });
  tally.check_once_each();
  reach(worked[0] && worked[1] ? "shared" : "one took all");
  check_and_dispose(cards, cards.set.take_all(), 3);
}

FENCEPOST_MODEL(queue, take_all_starts_afresh, .check_leaks = true,
                .claim = "After take_all, racing merges find a new tail and count from zero.") {
  card_log cards(1);
  std::array<card_list, 2> lists{cards.list_of(0, 1), cards.list_of(1, 2)};
  cards.log(0, 0, 3);
  cards.set.start_processing();
  check_and_dispose(cards, cards.set.take_all(), 3);
  parallel_n(2, [&](int self) { cards.set.merge(std::move(lists[self])); });
  check_and_dispose(cards, cards.set.take_all(), 2);
}

FENCEPOST_MODEL(queue, four_workers_merge, .engines = engine::rc11, .check_leaks = true,
                .claim = "Four workers that log and flush at once lose no entry and no tail.") {
  card_log cards(4);
  parallel_n(4, [&](int self) { cards.log(self, self, self == 3 ? 6 : self + 1); });
  check_and_dispose(cards, cards.set.take_all(), 6);
}

FENCEPOST_MODEL(
    queue, seven_threads_merge, .engines = engine::rc11, .check_leaks = true,
    .claim = "Four merges, two empty ones and a reading of the count lose no entry and no tail.") {
  card_log cards(1);
  std::array<card_list, 6> lists;
  for (int card = 0; card < 4; ++card) lists[card] = cards.list_of(card, card + 1);
  parallel_n(7, [&](int self) {
    if (self < 6) return cards.set.merge(std::move(lists[self]));
    check(cards.set.entries() <= 4, "the count holds only logged entries");
  });
  check_and_dispose(cards, cards.set.take_all(), 4);
}

FENCEPOST_MODEL(queue, seven_workers_claim, .engines = engine::rc11, .check_leaks = true,
                .claim = "Seven claimers divide three buffers with no entry missed or repeated.") {
  card_log cards(1);
  cards.log(0, 0, 5);
  fencepost::claim_cursor<int> cursor(cards.set.start_processing());
  card_tally tally(5);
  parallel_n(7, [&](int /*self*/) { cursor.drain(tally); });
  tally.check_once_each();
  check_and_dispose(cards, cards.set.take_all(), 5);
}

FENCEPOST_MODEL(queue, whole_cycle, .must_reach = {"recycled", "fresh"}, .spurious = 0,
                .engines = engine::rc11, .check_leaks = true,
                .claim = "Buffers go through allocate, fill, merge, claim, release and reuse.") {
  card_log cards(2, 0);
  parallel_n(2, [&](int self) { cards.log(self, self, self + 1); });

  fencepost::claim_cursor<int> cursor(cards.set.start_processing());
  card_tally tally(2);
  parallel_n(2, [&](int /*self*/) { cursor.drain(tally); });
  tally.check_once_each();

  // The next round starts while the last one's buffers are still being released.
  card_list processed = cards.set.take_all();
  const fencepost::buffer<int>* old_head = processed.head();
  parallel([&] { cards.handles[0].release(std::move(processed)); }, [&] { cards.log(1, 0, 1); });
  card_list next = cards.set.take_all();
  reach(next.head() == old_head ? "recycled" : "fresh");
  check_and_dispose(cards, std::move(next), 1);
}

FENCEPOST_MODEL(
    queue, two_workers_log_during_a_release, .must_reach = {"both recycled"}, .spurious = 0,
    .engines = engine::rc11, .check_leaks = true,
    .claim = "Two workers fill buffers that a third is just making free, and one merges.") {
  card_log cards(2);
  card_list processed = cards.list_of(0, 4);
  fencepost::local_queue<int> second(cards.set, cards.handles[1]);
  cards.pool.release(std::move(processed));
  parallel([&] { cards.pool.transfer(); }, [&] { cards.log(0, 0, 1); }, [&] { second.log(1); });
  second.flush();
  if (cards.pool.free_count() == 0) reach("both recycled");
  check_and_dispose(cards, cards.set.take_all(), 2);
}

FENCEPOST_MODEL(queue, log_during_a_release, .must_reach = {"recycled", "fresh"}, .spurious = 0,
                .check_leaks = true,
                .claim = "A worker fills and merges a buffer that another is just releasing.") {
  card_log cards(2, 0);
  card_list processed = cards.list_of(0, 1);
  fencepost::local_queue<int> queue(cards.set, cards.handles[1]);
  parallel([&] { cards.handles[0].release(std::move(processed)); }, [&] { queue.log(0); });
  queue.flush();
  reach(cards.pool.free_count() + cards.pool.pending_count() == 0 ? "recycled" : "fresh");
  check_and_dispose(cards, cards.set.take_all(), 1);
}

FENCEPOST_MODEL(
    queue, destructor_does_not_wait, .check_leaks = true,
    .claim = "A set that holds buffers is destroyed while a reader is stopped in its section.") {
  card_log cards(2, 0);
  fencepost::epoch_domain::handle stopped(cards.pool.epochs());
  const fencepost::read_section section(stopped);
  parallel([&] {
    fencepost::queue_set<int> passing(cards.pool);
    passing.enqueue(cards.handles[0].allocate());
    check(!passing.empty(), "the set holds the buffer");
  });
  check(cards.pool.pending_count() == 1, "the allocator has it back");
}

FENCEPOST_MODEL(queue, take_all_before_the_join_races, .expect = "data-race",
                .claim = "take_all while a worker may still merge is a data race.") {
  card_log cards(1);
  card_list list = cards.list_of(0, 1);
  card_list taken;
  parallel([&] { cards.set.merge(std::move(list)); }, [&] { taken = cards.set.take_all(); });
}

FENCEPOST_MODEL(queue, merge_while_processing_throws, .expect = "exception",
                .claim = "A merge after start_processing is refused.") {
  card_log cards(1);
  card_list list = cards.list_of(0, 1);
  cards.set.start_processing();
  parallel([&] { cards.set.merge(std::move(list)); });
}
