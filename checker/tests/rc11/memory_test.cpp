// Ordinary C++ in a model: lifetimes, the heap, statics and exceptions.
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

#include "support.hpp"

namespace fencepost::test {
namespace {

atomic<int> outer_counter{5};
cell<std::string> outer_text{std::string(40, 'a')};

TEST(races, name_both_accesses_and_the_read_that_failed_to_synchronise) {
  const result found = explore([] {
    atomic<bool> ready{false};
    cell<int> payload{0};
    label(&payload, "payload");
    parallel(
        [&] {
          payload.set(7);
          ready.store(true, release);
        },
        [&] {
          if (ready.load(relaxed)) payload.get();
        });
  });
  ASSERT_TRUE(found.failure);
  EXPECT_EQ(found.failure->summary,
            "thread 1's plain write and thread 2's plain read race on payload: neither happens "
            "before the other");
  EXPECT_NE(found.failure->message.find("does not synchronise with it: the read does not acquire"),
            std::string::npos);
}

TEST(races, a_slot_reused_without_synchronisation) {
  EXPECT_TRUE(fails_with(failure_kind::data_race, [] {
    std::optional<atomic<int>> slot{std::in_place, 0};
    atomic<int>& old = *slot;
    atomic<bool> done{false};
    parallel(
        [&] {
          old.load(relaxed);
          done.store(true, relaxed);
        },
        [&] {
          if (done.load(acquire)) std::construct_at(&old, 1);
        });
  }));
}

TEST(races, a_free_with_no_destructor_still_ends_the_lifetime) {
  const auto made = [] {
    return std::construct_at(static_cast<atomic<int>*>(std::malloc(sizeof(atomic<int>))), 0);
  };
  EXPECT_TRUE(fails_with(failure_kind::data_race, [&] {
    atomic<int>* shared = made();
    parallel([&] { shared->load(relaxed); }, [&] { std::free(shared); });
  }));
  EXPECT_TRUE(fails_with(failure_kind::use_after_destroy, [&] {
    atomic<int>* shared = made();
    parallel([&] { std::free(shared); });
    shared->load(relaxed);
  }));
}

TEST(heap, use_after_delete_double_free_and_leak) {
  EXPECT_TRUE(fails_with(failure_kind::use_after_destroy, [] {
    auto* node = new cell<int>(1);
    parallel([&] { delete node; });
    node->get();
  }));
  const auto twice = [] {
    void* block = std::malloc(8);
    parallel_n(2, [&](int) { std::free(block); });
  };
  EXPECT_TRUE(fails_with(failure_kind::use_after_destroy, twice, "double free"));
  const auto leaks = [] {
    atomic<int*> slot{nullptr};
    parallel_n(2, [&](int) { slot.store(new int, release); });
    delete slot.load(acquire);
  };
  EXPECT_TRUE(is_exhausted(leaks));
  EXPECT_TRUE(fails_with(failure_kind::leak, leaks, "memory_test.cpp", {.check_leaks = true}));
}

TEST(heap, containers_travel_through_atomic_pointers) {
  const auto body = [] {
    using table = std::map<int, std::string>;
    atomic<table*> slot{nullptr};
    parallel_n(3, [&](int i) {
      const std::unique_ptr<table> old(
          slot.exchange(new table{{i, std::string(50, 'x')}}, acq_rel));
      check(old == nullptr || old->begin()->second.size() == 50);
    });
    delete slot.load_plain();
  };
  const result found = explore(body, {.check_leaks = true});
  EXPECT_EQ(found.verdict, verdict::exhausted) << to_text(found);
  EXPECT_EQ(found.executions, 6U);
}

TEST(statics, namespace_scope_objects_start_afresh) {
  EXPECT_TRUE(is_exhausted([] {
    check(outer_text.get() == std::string(40, 'a'));
    outer_text.set(std::string(30, 'b'));
    parallel_n(2, [](int) { outer_counter.fetch_add(1); });
    check(outer_counter.load() == 7);
  }));
  EXPECT_EQ(outer_text.get(), std::string(40, 'a'));
}

TEST(statics, a_constant_local_outlives_the_execution) {
  EXPECT_TRUE(is_exhausted([] {
    static const std::vector<int> table(100, 7);
    const std::vector<int> scribble(1000 + choose(3), -1);
    check(table[99] == 7);
  }));
}

TEST(statics, outside_model_keeps_what_it_adds) {
  std::set<std::string> seen;
  explore([&] {
    const int picked = choose(3);
    outside_model([&] { seen.insert(std::string(40, static_cast<char>('a' + picked))); });
  });
  EXPECT_EQ(seen, (texts{std::string(40, 'a'), std::string(40, 'b'), std::string(40, 'c')}));
}

TEST(statics, a_model_that_counts_its_runs_is_a_misuse) {
  int runs = 0;
  const result found = explore([&] { atomic<int>{0}.store(++runs); });
  ASSERT_TRUE(found.failure);
  EXPECT_EQ(found.failure->kind, failure_kind::misuse);
}

TEST(exceptions, each_thread_handles_its_own) {
  EXPECT_TRUE(is_exhausted([] {
    atomic<int> turn{0};
    parallel_n(2, [&](int i) {
      try {
        try {
          throw std::runtime_error(std::to_string(i));
        } catch (...) {
          turn.fetch_add(1);
          turn.fetch_add(1);
          throw;
        }
      } catch (const std::runtime_error& error) {
        check(error.what() == std::to_string(i));
      }
    });
  }));
  const auto escapes = [] { parallel([] { throw std::runtime_error("lost"); }); };
  EXPECT_TRUE(fails_with(failure_kind::exception, escapes, "std::runtime_error: lost"));
}

TEST(values, operators_wrap_and_scale_as_the_standard_ones_do) {
  EXPECT_TRUE(is_exhausted([] {
    atomic<std::int8_t> small{127};
    check(++small == -128 && small-- == -128 && small == 127);
    std::array<long, 4> row{};
    atomic<long*> cursor{row.data() + 3};
    check((cursor -= 2) == &row[1]);
    atomic<double> real{0.5};
    check((real += 1.25) == 1.75);
  }));
}

TEST(threads, nested_groups_synchronise_with_their_parent_only) {
  EXPECT_TRUE(is_exhausted([] {
    std::array<cell<int>, 2> sums;
    atomic<int> total{0};
    parallel_n(2, [&](int i) {
      sums[i].set(1);
      parallel([&] { sums[i].set(sums[i].get() + 1); }, [&] { total.fetch_add(1, relaxed); });
      parallel([&] { total.fetch_add(sums[i].get(), relaxed); });
    });
    check(total.load_plain() == 6);
  }));
  EXPECT_TRUE(fails_with(failure_kind::data_race, [] {
    cell<int> shared;
    parallel_n(2, [&](int) { parallel([&] { shared.set(1); }); });
  }));
}

TEST(threads, seq_cst_is_ordered_across_a_nested_spawn_and_join) {
  const result found = explore([] {
    atomic<int> x{0};
    atomic<int> y{0};
    parallel(
        [&] {
          x.store(1);
          parallel([&] { observe(std::to_string(y.load())); });
        },
        [&] {
          parallel([&] { y.store(1); });
          observe(std::to_string(x.load()));
        });
  });
  EXPECT_EQ(outcomes_of(found), (texts{"0 1", "1 0", "1 1"}));
}

TEST(seam, threads_that_use_nothing_that_it_sees_are_vacuous) {
  std::atomic<int> unseen{0};
  const result blind = explore([&] {
    const atomic<int> of_the_main_thread{0};
    parallel_n(2, [&](int) { unseen.fetch_add(1); });
  });
  EXPECT_EQ(blind.verdict, verdict::vacuous);
  EXPECT_NE(blind.message.find("FENCEPOST_CELLS_ONLY"), std::string::npos);

  EXPECT_TRUE(is_exhausted([] {
    atomic<int> seen{0};
    const bool uses_it = choose(2) == 1;
    parallel_n(2, [&](int) {
      if (uses_it) seen.fetch_add(1);
    });
  }));
}

TEST(replay, refuses_a_changed_model_and_damaged_bytes) {
  const auto with = [](std::memory_order written) {
    return [=] { check(atomic<int>{0}.load(written) == 1); };
  };
  const std::string schedule = explore(with(relaxed)).failure->schedule;
  EXPECT_EQ(explore(with(acquire), {}, {.schedule = schedule}).verdict, verdict::incomplete);
  for (std::size_t size = 0; size < schedule.size(); ++size) {
    const result cut = explore(with(relaxed), {}, {.schedule = schedule.substr(0, size)});
    EXPECT_EQ(cut.verdict, verdict::incomplete) << size;
  }
}

}  // namespace
}  // namespace fencepost::test
