// Locations with long histories, which the engine searches in another way than short ones.
#include "support.hpp"

namespace fencepost::test {
namespace {

// Only the edge from the store of `x` to its last load, which is happens-before at one location,
// keeps the second and third threads from both missing a store. Many loads lie on that edge.
void order_through_a_busy_location(std::memory_order last_load) {
  atomic<int> x{0};
  atomic<int> y{0};
  cell<bool> missed_x{false};
  cell<bool> missed_y{false};
  parallel([&] { x.store(1); },
           [&] {
             assume(x.load(acquire) == 1);
             for (int i = 0; i < 100; ++i) x.load(relaxed);
             x.load(last_load);
             missed_y.set(y.load() == 0);
           },
           [&] {
             y.store(1);
             missed_x.set(x.load() == 0);
           });
  check(!missed_x.get() || !missed_y.get());
}

TEST(long_history, orders_seq_cst_accesses_to_one_location) {
  EXPECT_TRUE(is_exhausted([] { order_through_a_busy_location(std::memory_order_seq_cst); }));
  EXPECT_TRUE(fails_with(failure_kind::check, [] { order_through_a_busy_location(relaxed); }));
}

TEST(long_history, does_not_hide_load_buffering) {
  EXPECT_TRUE(fails_with(failure_kind::check, [] {
    atomic<int> x{0};
    atomic<int> y{0};
    for (int i = 0; i < 100; ++i) {
      x.store(0, relaxed);
      y.store(0, relaxed);
    }
    cell<bool> first{false};
    cell<bool> second{false};
    const auto load_and_store = [](atomic<int>& from, atomic<int>& to, cell<bool>& saw) {
      saw.set(from.load(relaxed) == 1);
      to.store(1, relaxed);
    };
    parallel([&] { load_and_store(x, y, first); }, [&] { load_and_store(y, x, second); });
    check(!first.get() || !second.get());
  }));
}

}  // namespace
}  // namespace fencepost::test
