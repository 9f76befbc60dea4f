// The mark bitmaps on real threads. Each object's data is plain, so a second winner or a missing
// publication is a race for ThreadSanitizer as well as a wrong count.
#include <algorithm>
#include <cstddef>
#include <vector>

#include <fencepost/mark_bitmap.hpp>
#include <fencepost/paired_bitmap.hpp>
#include <fencepost/tricolour_bitmap.hpp>

#include "harness.hpp"

namespace {

using fencepost::colour;
using fencepost::mark_bitmap;
using fencepost::strong_mark;
using fencepost::stress::require;
using fencepost::stress::worker;

constexpr std::size_t marked_objects = 4000;

// Visits every object in the same order as the other threads, so that they meet in one word.
template <class Visitor>
void sweep_objects(worker& self, Visitor visit) {
  for (std::size_t object = 0; object < marked_objects; ++object) {
    self.maybe_yield(128);
    visit(object);
  }
}

bool each_is_one(const std::vector<int>& counts) {
  return std::all_of(counts.begin(), counts.end(), [](int count) { return count == 1; });
}

}  // namespace

FENCEPOST_STRESS(bitmap, one_winner) {
  mark_bitmap marks(marked_objects);
  std::vector<int> traced(marked_objects);
  round.parallel([&](worker& self) {
    sweep_objects(self, [&](std::size_t object) {
      if (marks.mark(object)) ++traced[object];
    });
  });
  require(each_is_one(traced), "each object has one winner");
  require(marks.count_quiescent() == marked_objects, "no mark is lost");
}

FENCEPOST_STRESS(bitmap, publishes_objects) {
  mark_bitmap marks(marked_objects);
  std::vector<std::size_t> objects(marked_objects);
  round.parallel([&](worker& self) {
    sweep_objects(self, [&](std::size_t object) {
      if (static_cast<int>(object % round.threads()) == self.index()) {
        objects[object] = object + 1;
        require(marks.publish(object), "an object's only publisher wins");
      } else if (marks.is_published(object)) {
        require(objects[object] == object + 1, "a published object is whole");
      }
    });
  });
  require(marks.count_quiescent() == marked_objects, "no mark is lost");
}

// Each thread owns a segment, which shares its end words with the segments beside it.
FENCEPOST_STRESS(bitmap, ranges_keep_neighbours) {
  const std::size_t length = 1 + round.below(round.one_in(2) ? 20 : 200);
  mark_bitmap marks(length * round.threads());
  round.parallel([&](worker& self) {
    const std::size_t first = length * self.index();
    const std::size_t end = first + length;
    for (int step = 0; step < 500; ++step) {
      marks.unmark_range(first, end);
      self.maybe_yield(64);
      require(marks.find_marked(first, end) == end, "no old mark comes back");
      marks.mark_range(first, end);
      require(marks.find_unmarked(first, end) == end, "no mark is erased");
    }
  });
  require(marks.count_quiescent() == marks.size(), "every segment ends marked");
}

FENCEPOST_STRESS(bitmap, paired_bytes_count_once) {
  fencepost::paired_bitmap marks(marked_objects);
  std::vector<int> counted(marked_objects);
  std::vector<int> traced_strongly(marked_objects);
  round.parallel([&](worker& self) {
    sweep_objects(self, [&](std::size_t object) {
      if (self.one_in(2) && marks.mark_weak(object)) ++counted[object];
      if (self.index() != 0 && self.one_in(2)) return;
      const strong_mark result = marks.mark_strong(object);
      if (result == strong_mark::first) ++counted[object];
      if (result != strong_mark::lost) ++traced_strongly[object];
    });
  });
  require(each_is_one(counted), "each object's bytes are counted once");
  require(each_is_one(traced_strongly), "each object is traced strongly once");
  require(marks.count_strong_quiescent() == marked_objects, "every object ends strong");
}

// Objects of two granules lie side by side. Each thread makes its share, and takes whatever grey
// ones it finds: the bitmap is the only channel between them.
FENCEPOST_STRESS(bitmap, tricolour_tracers_share_work) {
  constexpr std::size_t count = 600;
  fencepost::tricolour_bitmap marks(2 * count);
  std::vector<std::size_t> objects(count);
  std::vector<int> scans(count);
  const auto take_grey = [&](std::size_t start) {
    const auto found = marks.view().next_mark(start, colour::grey).index;
    if (!found) return;
    require(*found % 2 == 0, "a grey mark starts an object");
    require(objects[*found / 2] == *found + 1, "a grey object is whole");
    if (marks.blacken(*found)) ++scans[*found / 2];
    require(!marks.shade(*found), "a black object stays black");
  };
  round.parallel([&](worker& self) {
    for (std::size_t object = self.index(); object < count; object += round.threads()) {
      objects[object] = 2 * object + 1;
      const bool leaf = self.one_in(4);
      if (leaf) ++scans[object];
      require(leaf ? marks.mark_black(2 * object) : marks.shade(2 * object), "its maker wins");
      self.maybe_yield(4);
      take_grey(self.below(2 * object + 1));
      const std::size_t other = self.below(count);
      const colour seen = marks.colour_of(2 * other);
      require(seen != colour::invalid, "no mark is half made");
      require(seen == colour::white || objects[other] == 2 * other + 1, "a marked object is whole");
    }
  });
  marks.for_each_quiescent(colour::grey, [&](std::size_t index) { ++scans[index / 2]; });
  require(each_is_one(scans), "each object is scanned once, or still grey");
}
