// Generated scenarios of <fencepost/completed_queue.hpp>. A take may miss a buffer that is being
// published, so it has invariants and no reference.
#include <cstddef>
#include <vector>

#include <fencepost/completed_queue.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using entry_buffer = fencepost::buffer<int>;

// Each call that publishes has a buffer of its own, whose entry is that call's number.
class numbered_buffers {
 public:
  explicit numbered_buffers(const fencepost::scenario& calls)
      : times_taken_(calls.size()), times_published_(calls.size()) {
    for (std::size_t call = 0; call < calls.size(); ++call) buffers_.push_back(own_.allocate());
  }
  numbered_buffers(const numbered_buffers&) = delete;
  numbered_buffers& operator=(const numbered_buffers&) = delete;
  ~numbered_buffers() {
    while (queue_.take() != nullptr) continue;
    for (entry_buffer* const each : buffers_) own_.release(each);
  }

  void publish(caller by) {
    fencepost::check(buffers_[by.id]->try_push(by.id), "the entry fits");
    times_published_.set(by.id, 1);
    queue_.publish(buffers_[by.id]);
  }

  bool take() {
    entry_buffer* const taken = queue_.take();
    if (taken == nullptr) return false;
    const int number = taken->pop();
    times_taken_.set(number, times_taken_.get(number) + 1);
    return true;
  }

  void take_and_put_back() {
    if (entry_buffer* const taken = queue_.take()) queue_.put_back(taken);
  }

  bool delivers_each_once(const fencepost::history& /*calls*/) {
    std::size_t left = queue_.entries();
    while (take()) --left;
    for (std::size_t call = 0; call < buffers_.size(); ++call) {
      if (times_taken_.get(call) != times_published_.get(call)) return false;
    }
    return left == 0;
  }

 private:
  fencepost::buffer_allocator<int> pool_{{.capacity = 1}};
  fencepost::buffer_allocator<int>::handle own_{pool_};
  fencepost::completed_queue<int> queue_{pool_};
  std::vector<entry_buffer*> buffers_;
  fencepost::cells<int> times_taken_;
  fencepost::cells<int> times_published_;
};

fencepost::any_specification completed_calls() {
  fencepost::specification<numbered_buffers> spec("completed_calls()");
  spec.operation("publish", &numbered_buffers::publish).weight(2);
  spec.operation("take", &numbered_buffers::take);
  spec.operation("put_back", &numbered_buffers::take_and_put_back);
  spec.invariant("each buffer is counted, and taken once", &numbered_buffers::delivers_each_once);
  return spec;
}

const scenario_property completed_property("completed", completed_calls, 3,
                                           {.shape = {.setup_calls = 2, .parallel_calls = 4},
                                            .model = {.spurious = 0, .check_leaks = true}});

}  // namespace
