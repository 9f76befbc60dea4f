// Models of <fencepost/completed_queue.hpp> and <fencepost/mutator_log.hpp>.
#include <array>
#include <cstddef>
#include <initializer_list>
#include <utility>

#include <fencepost/completed_queue.hpp>
#include <fencepost/model.hpp>
#include <fencepost/mutator_log.hpp>

namespace {

using fencepost::check;
using fencepost::parallel;
using fencepost::reach;

using entry_buffer = fencepost::buffer<int>;

struct entry_queue {
  explicit entry_queue(fencepost::completed_queue_options<int> options = {})
      : queue(pool, std::move(options)) {}

  entry_buffer* filled_with(std::initializer_list<int> entries) {
    entry_buffer* const made = buffers.allocate();
    for (const int entry : entries) check(made->try_push(entry), "the entry fits");
    return made;
  }

  // Empties the buffer as its owner would, so that a second owner races.
  static int sum_of(entry_buffer* taken) {
    int sum = 0;
    while (taken != nullptr && !taken->empty()) sum += taken->pop();
    return sum;
  }

  int sum_of_rest() {
    const std::size_t counted = queue.entries();
    fencepost::buffer_list<int> rest = queue.take_all();
    check(rest.entries() == counted && queue.empty(), "the count is exact at quiescence");
    int sum = 0;
    rest.for_each([&](int entry) { sum += entry; });
    buffers.release(std::move(rest));
    return sum;
  }

  fencepost::buffer_allocator<int> pool{{.capacity = 2}};
  fencepost::buffer_allocator<int>::handle buffers{pool};
  fencepost::completed_queue<int> queue;
};

}  // namespace

FENCEPOST_MODEL(completed, taker_sees_the_entries, .must_reach = {"taken", "empty"},
                .claim = "A taker sees what the mutator logged, and the count never underflows.") {
  entry_queue shared;
  fencepost::mutator_log<int> log(shared.queue, shared.buffers);
  log.log(1);
  int sum = 0;
  parallel(
      [&] {
        log.log(2);
        log.flush();
      },
      [&] {
        sum = entry_queue::sum_of(shared.queue.take());
        check(shared.queue.entries() <= 2, "the count does not wrap");
      });
  reach(sum != 0 ? "taken" : "empty");
  check(sum + shared.sum_of_rest() == 3, "each entry arrives once");
}

FENCEPOST_MODEL(completed, buffer_has_one_taker, .must_reach = {"first", "second"},
                .claim = "Racing takers get different buffers, the oldest first.") {
  entry_queue shared;
  for (const int entry : {1, 2, 4}) shared.queue.publish(shared.filled_with({entry}));
  std::array<int, 2> sums{};
  fencepost::parallel_n(2,
                        [&](int self) { sums[self] = entry_queue::sum_of(shared.queue.take()); });
  check(sums[0] + sums[1] == 3 && shared.sum_of_rest() == 4, "the newest is the one left");
  reach(sums[0] == 1 ? "first" : "second");
}

FENCEPOST_MODEL(completed, taken_buffer_may_return_at_once, .must_reach = {"came back"},
                .spurious = 0,
                .claim = "A buffer that is taken, refilled and published again causes no ABA.") {
  entry_queue shared;
  for (const int entry : {1, 2}) shared.queue.publish(shared.filled_with({entry}));
  std::array<int, 2> sums{};
  parallel([&] { sums[0] = entry_queue::sum_of(shared.queue.take()); },
           [&] {
             entry_buffer* const taken = shared.queue.take();
             sums[1] = entry_queue::sum_of(taken);
             check(taken->try_push(4), "the entry fits");
             shared.queue.publish(taken);
           });
  if (sums[1] == 1) reach("came back");
  check(sums[0] + sums[1] + shared.sum_of_rest() == 7, "each entry arrives once");
}

FENCEPOST_MODEL(completed, put_back_keeps_the_rest, .must_reach = {"finished by the other"},
                .claim = "The entries left in a buffer that is put back reach the next taker.") {
  entry_queue shared;
  shared.queue.publish(shared.filled_with({1, 2}));
  entry_buffer* const taken = shared.queue.take();
  int sum = 0;
  parallel(
      [&] {
        check(taken->pop() == 2, "the newest entry comes first");
        shared.queue.put_back(taken);
      },
      [&] { sum = entry_queue::sum_of(shared.queue.take()); });
  if (sum != 0) reach("finished by the other");
  check(sum + shared.sum_of_rest() == 1, "the other entry arrives once");
}

FENCEPOST_MODEL(completed, passing_the_threshold_wakes_a_consumer,
                .claim = "The buffer that takes the count past the threshold wakes the consumer.") {
  entry_queue shared({.wake_threshold = 1});
  shared.queue.publish(shared.filled_with({1}));
  entry_buffer* const second = shared.filled_with({2});
  parallel([&] { shared.queue.publish(second); },
           [&] { check(shared.queue.wait_for_work(), "the queue is open"); });
}

FENCEPOST_MODEL(completed, put_back_wakes_a_consumer,
                .claim = "A buffer that is put back wakes a consumer too.") {
  entry_queue shared;
  entry_buffer* const unfinished = shared.filled_with({1});
  parallel([&] { shared.queue.put_back(unfinished); },
           [&] { check(shared.queue.wait_for_work(), "the queue is open"); });
}

FENCEPOST_MODEL(completed, close_wakes_every_consumer,
                .claim = "Closing ends every wait, and nothing below the threshold does.") {
  entry_queue shared({.wake_threshold = 1});
  shared.queue.publish(shared.filled_with({1}));
  const auto consume = [&] { check(!shared.queue.wait_for_work(), "only closing ends the wait"); };
  parallel(consume, consume, [&] { shared.queue.close(); });
}

FENCEPOST_MODEL(completed, mutator_assists_past_its_threshold,
                .must_reach = {"assisted", "published"}, .spurious = 0,
                .claim = "A full buffer is either published or processed by its mutator.") {
  int assisted = 0;
  entry_queue shared({.assist_threshold = 0, .assist = [&](const entry_buffer& own) {
                        own.for_each([&](int entry) { assisted += entry; });
                      }});
  shared.queue.publish(shared.filled_with({1}));
  fencepost::mutator_log<int> log(shared.queue, shared.buffers);
  for (const int entry : {2, 4}) log.log(entry);
  int taken = 0;
  parallel([&] { log.log(8); }, [&] { taken = entry_queue::sum_of(shared.queue.take()); });
  log.flush();
  reach(assisted != 0 ? "assisted" : "published");
  check(assisted + taken + shared.sum_of_rest() == 15, "each entry is processed once");
}

FENCEPOST_MODEL(completed, three_mutators_and_two_consumers, .must_reach = {"both took"},
                .spurious = 0, .engines = fencepost::engine::rc11,
                .claim = "Three publishers and two takers lose and repeat no entry.") {
  entry_queue shared;
  const std::array full{shared.filled_with({1}), shared.filled_with({2}), shared.filled_with({4})};
  std::array<int, 2> sums{};
  fencepost::parallel_n(5, [&](int self) {
    if (self < 3) return shared.queue.publish(full[self]);
    sums[self - 3] = entry_queue::sum_of(shared.queue.take());
  });
  if (sums[0] != 0 && sums[1] != 0) reach("both took");
  check(sums[0] + sums[1] + shared.sum_of_rest() == 7, "each entry arrives once");
}

FENCEPOST_MODEL(
    completed, misuse_flush_outside_a_safepoint, .expect = "data-race",
    .claim = "The collector may flush a mutator's log only while the mutator is stopped.") {
  entry_queue shared;
  fencepost::mutator_log<int> log(shared.queue, shared.buffers);
  log.log(1);
  parallel([&] { log.log(2); },
           [&] {
             log.flush();
             shared.sum_of_rest();
           });
}
