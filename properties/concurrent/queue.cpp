// Generated scenarios of <fencepost/buffer_queue.hpp>, in each of its two phases.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <fencepost/buffer_queue.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using fencepost::check;
using fencepost::finished_call;
using fencepost::history;
using entry_pool = fencepost::buffer_allocator<int>;

// A call logs its id, and the setup and the teardown act for the first thread. Two buffers are
// free, so that threads race for them.
class collecting_set {
 public:
  explicit collecting_set(const fencepost::scenario& calls)
      : pool_({.capacity = 2,
               .max_handles = std::max<std::size_t>(calls.threads.size(), 1),
               .cache_size = 0}),
        payloads_(calls.size()) {
    pool_.reserve(2);
    while (handles_.size() < pool_.options().max_handles) {
      queues_.emplace_back(set_, handles_.emplace_back(pool_));
    }
  }

  static int worker_of(caller by) { return std::max(by.thread - 1, 0); }

  void log(caller by, int count) {
    payloads_.set(by.id, by.id);
    for (; count != 0; --count) queues_[worker_of(by)].log(by.id);
  }

  // Returns how many entries it merged.
  std::size_t flush(caller by) {
    const std::size_t waiting = queues_[worker_of(by)].entries();
    queues_[worker_of(by)].flush();
    return waiting;
  }

  std::size_t entries() const { return set_.entries(); }

  // Sorted, since buffers are in no promised order.
  std::multiset<int> take_all() {
    for (fencepost::local_queue<int>& queue : queues_) queue.flush();
    fencepost::buffer_list<int> list = set_.take_all();
    std::multiset<int> found;
    list.for_each([&](int entry) { found.insert(payloads_.get(entry)); });
    check(list.entries() == found.size(), "the count is exact after the join");
    check(list.empty() || (list.tail() != nullptr && list.tail()->next() == nullptr),
          "the tail is the last buffer");
    pool_.dispose(std::move(list));
    return found;
  }

 private:
  entry_pool pool_;
  fencepost::cells<int> payloads_;
  fencepost::queue_set<int> set_{pool_};
  std::deque<entry_pool::handle> handles_;
  std::deque<fencepost::local_queue<int>> queues_;
};

bool counts_lie_between_flushes(collecting_set& /*set*/, const history& calls) {
  for (const finished_call& count : calls) {
    if (count.operation() != "entries") continue;
    std::int64_t least = 0;
    std::int64_t most = 0;
    for (const finished_call& flush : calls) {
      if (flush.operation() != "flush") continue;
      if (flush.happens_before(count)) least += flush.result.value();
      if (!count.happens_before(flush)) most += flush.result.value();
    }
    if (count.result.value() < least || count.result.value() > most) return false;
    if (least != most) fencepost::reach("counted during a flush");
  }
  return true;
}

fencepost::any_specification collecting_calls() {
  using logged = std::multiset<int>;
  fencepost::specification<collecting_set, logged> spec("collecting_calls()");
  spec.operation(
          "log", &collecting_set::log,
          [](logged& entries, caller by, int count) {
            for (; count != 0; --count) entries.insert(by.id);
          },
          fencepost::one_of{1, 3})
      .weight(2);
  spec.operation("flush", &collecting_set::flush).weight(2);
  spec.operation("entries", &collecting_set::entries);
  spec.final_state("entries", &collecting_set::take_all, [](const logged& all) { return all; });
  spec.invariant("a count includes the flushes before it, and none after it",
                 counts_lie_between_flushes);
  return spec;
}

// Buffers of one entry each: 3, 2, 1 and 0, from the head on. A claimer writes its entry's payload.
class processing_set {
 public:
  static constexpr int buffers = 4;

  std::optional<int> claim() {
    const fencepost::buffer<int>* claimed = cursor_.claim();
    if (claimed == nullptr) return std::nullopt;
    const int entry = (*claimed)[0];
    visits_.set(entry, visits_.get(entry) + 1);
    return entry;
  }

 private:
  const fencepost::buffer<int>* fill() {
    entry_pool::handle handle(pool_);
    fencepost::local_queue<int> queue(set_, handle);
    for (int entry = 0; entry < buffers; ++entry) queue.log(entry);
    queue.flush();
    return set_.start_processing();
  }

  entry_pool pool_{{.capacity = 1, .max_handles = 1}};
  fencepost::queue_set<int> set_{pool_};
  fencepost::claim_cursor<int> cursor_{fill()};
  fencepost::cells<int> visits_ = fencepost::cells<int>(buffers);
};

fencepost::any_specification processing_calls() {
  fencepost::specification<processing_set, int> spec("processing_calls()");
  const auto claim_next = [](int& claimed) -> std::optional<int> {
    if (claimed == processing_set::buffers) return std::nullopt;
    return processing_set::buffers - ++claimed;
  };
  spec.operation("claim", &processing_set::claim, claim_next);
  spec.final_state("next claim", &processing_set::claim, claim_next);
  return spec;
}

const scenario_property collecting_property(
    "collecting_queue", collecting_calls, 2,
    {.shape = {.parallel_calls = 4},
     .model = {.must_reach = {"counted during a flush"}, .spurious = 0, .check_leaks = true}});
const scenario_property processing_property("processing_queue", processing_calls, 1,
                                            {.shape = {.parallel_calls = 4},
                                             .model = {.check_leaks = true}});

}  // namespace
