// Bugs in epoch-based reclamation, which free an object that a reader still holds.
//
// Each is a reduction of a public report, not the original code, and its schedule is partly
// inferred.
#include <atomic>

#include <fencepost/model.hpp>

namespace {

using fencepost::fence;
using fencepost::order;
using fencepost::parallel;
using fencepost::reach;

// One reader, one object and a global epoch, which moves on only if the reader is not pinned in an
// earlier one. Garbage is labelled with an epoch, and freed two epochs later.
class pinning_collector {
 public:
  void pin() {
    pinned_.store(epoch(), order<"known_bugs.pin.announce", std::memory_order_relaxed>);
    // With "known_bugs.pin.retire_fence": the reader sees the unlink, or the collector the pin.
    fence(order<"known_bugs.pin.fence", std::memory_order_seq_cst>);
  }

  void unpin() {
    pinned_.store(unpinned, order<"known_bugs.pin.unpin", std::memory_order_release>);
  }

  bool find_object() const {
    return linked_.load(order<"known_bugs.pin.find", std::memory_order_relaxed>);
  }

  void use_object() const {
    fencepost::check(object_.get() == 7, "the object is not yet freed");
    reach("used");
  }

  // Returns the object's label.
  int retire(bool fence_first) {
    linked_.store(false, order<"known_bugs.pin.unlink", std::memory_order_relaxed>);
    const int early = fence_first ? 0 : epoch();
    fence(order<"known_bugs.pin.retire_fence", std::memory_order_seq_cst>);
    return fence_first ? epoch() : early;
  }

  void try_advance() {
    int current = epoch();
    const int reader = pinned_.load(order<"known_bugs.pin.poll", std::memory_order_acquire>);
    if (reader != unpinned && reader != current) return;
    epoch_.compare_exchange_strong(current, current + 1,
                                   order<"known_bugs.pin.advance", std::memory_order_relaxed>);
  }

  void collect(int label) {
    try_advance();
    try_advance();
    if (epoch() - label < 2) return reach("kept");
    object_.set(0);
    reach("freed");
  }

 private:
  static constexpr int unpinned = -1;

  int epoch() const {
    return epoch_.load(order<"known_bugs.pin.epoch", std::memory_order_relaxed>);
  }

  fencepost::atomic<int> epoch_{0};
  fencepost::atomic<int> pinned_{unpinned};
  fencepost::atomic<bool> linked_{true};
  fencepost::cell<int> object_{7};
};

// crossbeam-epoch pull 53.
void label_garbage(bool fence_first) {
  pinning_collector collector;
  parallel([&] { collector.collect(collector.retire(fence_first)); },
           [&] {
             collector.try_advance();
             collector.pin();
             if (collector.find_object()) collector.use_object();
             collector.unpin();
           });
}

// crossbeam issue 105. Leaving the inner pin does nothing in either twin.
void pin_twice(bool inner_pin_counts) {
  pinning_collector collector;
  parallel([&] { collector.collect(collector.retire(true)); },
           [&] {
             collector.pin();
             const bool found = collector.find_object();
             if (inner_pin_counts) collector.pin();
             if (found) collector.use_object();
             collector.unpin();
           });
}

}  // namespace

FENCEPOST_MODEL(known_bugs, early_label, .expect = "data-race",
                .claim = "After crossbeam-epoch pull 53: a stale label frees an epoch early.") {
  label_garbage(false);
}

FENCEPOST_MODEL(known_bugs, early_label_fixed, .must_reach = {"used", "kept", "freed"},
                .claim = "After crossbeam-epoch pull 53: a label read after the fence is safe.") {
  label_garbage(true);
}

FENCEPOST_MODEL(known_bugs, nested_pin, .expect = "data-race",
                .claim = "After crossbeam issue 105: an inner pin unprotects the outer one.") {
  pin_twice(true);
}

FENCEPOST_MODEL(known_bugs, nested_pin_fixed, .must_reach = {"used", "kept", "freed"},
                .claim = "After crossbeam issue 105: it is safe if only the outer pin counts.") {
  pin_twice(false);
}
