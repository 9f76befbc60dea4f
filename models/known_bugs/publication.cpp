// Collector bugs in which one thread announces something before another can see it.
//
// Each is a reduction of a public report, not the original code, and its schedule is partly
// inferred. A faulty twin's own orders are unnamed: the audit runs no model that has .expect.
#include <atomic>
#include <cstdint>

#include <fencepost/model.hpp>

namespace {

using fencepost::atomic;
using fencepost::check;
using fencepost::order;
using fencepost::parallel;
using fencepost::reach;

// JDK-8233061: a bitmap segment is cleared on its first use in a cycle, and then flagged live.
void clear_segment_and_flag_it(auto flagging, auto testing) {
  atomic<std::uint64_t> bits{1};  // the last cycle's mark
  atomic<bool> live{false};
  parallel(
      [&] {
        bits.store(0, order<"known_bugs.segment.clear", std::memory_order_relaxed>);
        live.store(true, flagging);
      },
      [&] {
        if (!live.load(testing)) return;
        check(bits.load(order<"known_bugs.segment.bit", std::memory_order_relaxed>) == 0,
              "a live segment holds no mark of the last cycle");
        reach("live");
      });
}

// JDK-8380390 and JDK-8386798: marks are believed only below a watermark.
void zero_marks_and_move_watermark(auto moving, auto reading) {
  constexpr int object = 3;
  atomic<std::uint64_t> marks{std::uint64_t{1} << object};
  atomic<int> watermark{0};
  parallel(
      [&] {
        marks.store(0, order<"known_bugs.watermark.zero", std::memory_order_relaxed>);
        watermark.store(64, moving);
      },
      [&] {
        if (object >= watermark.load(reading)) return;
        check(marks.load(order<"known_bugs.watermark.marks", std::memory_order_relaxed>) == 0,
              "no old mark lies below the watermark");
        reach("below");
      });
}

// mmtk/mmtk-core pull 1214: a copy has a valid bit in a side table.
void forward_object(bool announce_first) {
  atomic<bool> forwarded{false};
  atomic<bool> valid{false};
  const auto announce = [&] {
    forwarded.store(true, order<"known_bugs.forward.announce", std::memory_order_release>);
  };
  parallel(
      [&] {
        if (announce_first) announce();
        valid.store(true, order<"known_bugs.forward.validate", std::memory_order_relaxed>);
        if (!announce_first) announce();
      },
      [&] {
        if (!forwarded.load(order<"known_bugs.forward.follow", std::memory_order_acquire>)) return;
        check(valid.load(order<"known_bugs.forward.test", std::memory_order_relaxed>),
              "a forwarded copy is valid");
        reach("followed");
      });
}

}  // namespace

FENCEPOST_MODEL(known_bugs, stale_segment, .expect = "check",
                .claim = "After JDK-8233061: a relaxed live flag lets an old mark pass as new.") {
  clear_segment_and_flag_it(std::memory_order_relaxed, std::memory_order_relaxed);
}

FENCEPOST_MODEL(known_bugs, stale_segment_fixed, .must_reach = {"live"},
                .claim = "After JDK-8233061: a released and acquired flag publishes the clear.") {
  clear_segment_and_flag_it(order<"known_bugs.segment.flag", std::memory_order_release>,
                            order<"known_bugs.segment.test", std::memory_order_acquire>);
}

FENCEPOST_MODEL(known_bugs, watermark, .expect = "check",
                .claim = "After JDK-8380390: a reader sees the new watermark and the old marks.") {
  zero_marks_and_move_watermark(std::memory_order_relaxed, std::memory_order_relaxed);
}

FENCEPOST_MODEL(known_bugs, watermark_writer_only, .expect = "check",
                .claim = "After JDK-8386798: ordering only the writer still shows old marks.") {
  zero_marks_and_move_watermark(std::memory_order_release, std::memory_order_relaxed);
}

FENCEPOST_MODEL(known_bugs, watermark_fixed, .must_reach = {"below"},
                .claim = "After JDK-8386798: with both sides ordered, no old mark is seen.") {
  zero_marks_and_move_watermark(order<"known_bugs.watermark.move", std::memory_order_release>,
                                order<"known_bugs.watermark.read", std::memory_order_acquire>);
}

FENCEPOST_MODEL(known_bugs, early_forwarding, .expect = "check",
                .claim = "After mmtk-core pull 1214: a copy is followed before it is valid.") {
  forward_object(true);
}

FENCEPOST_MODEL(known_bugs, early_forwarding_fixed, .must_reach = {"followed"},
                .claim = "After mmtk-core pull 1214: a copy that is finished first is valid.") {
  forward_object(false);
}
