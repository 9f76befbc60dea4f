// Atomics, fences and plain data.
#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "support.hpp"

namespace fencepost::relacy_test {
namespace {

std::function<void()> mailbox(std::memory_order store_order, std::memory_order load_order) {
  return [=] {
    atomic<bool> ready{false};
    cell<int> payload{0};
    parallel(
        [&] {
          payload.set(7);
          ready.store(true, store_order);
        },
        [&] { show(ready.load(load_order) ? payload.get() : -1); });
  };
}

texts store_buffering(std::memory_order access_order, std::memory_order fence_order) {
  return outcomes([=] {
    atomic<int> words[2];
    parallel_n(2, [&](int me) {
      words[me].store(1, access_order);
      fence(fence_order);
      show(words[1 - me].load(access_order));
    });
  });
}

constinit atomic<int> outside_atomic{5};

TEST(relacy_memory, publication_needs_release_and_acquire) {
  EXPECT_EQ(outcomes(mailbox(release, acquire)), (texts{"-1", "7"}));
  EXPECT_EQ(judge(mailbox(relaxed, acquire)), "data-race");
  EXPECT_EQ(judge(mailbox(release, relaxed)), "data-race");
  EXPECT_EQ(judge(mailbox(acquire, acquire)), "misuse");
  EXPECT_EQ(judge(mailbox(release, release)), "misuse");
}

TEST(relacy_memory, fences_publish) {
  const auto fenced = [](std::memory_order before, std::memory_order after) {
    return judge([=] {
      atomic<bool> ready{false};
      cell<int> payload{0};
      parallel(
          [&] {
            payload.set(7);
            fence(before);
            ready.store(true, relaxed);
          },
          [&] {
            if (!ready.load(relaxed)) return;
            fence(after);
            check(payload.get() == 7);
          });
    });
  };
  EXPECT_EQ(fenced(release, acquire), "exhausted");
  EXPECT_EQ(fenced(acq_rel, acq_rel), "exhausted");
  EXPECT_EQ(fenced(relaxed, acquire), "data-race");
  EXPECT_EQ(fenced(release, release), "data-race");
}

TEST(relacy_memory, only_seq_cst_forbids_store_buffering) {
  const texts ordered{"0 1", "1 0", "1 1"};
  EXPECT_EQ(store_buffering(relaxed, relaxed), (texts{"0 0", "0 1", "1 0", "1 1"}));
  EXPECT_EQ(store_buffering(seq_cst, relaxed), ordered);
  EXPECT_EQ(store_buffering(relaxed, seq_cst), ordered);
}

TEST(relacy_memory, an_override_replaces_the_written_order) {
  const auto body = [] {
    atomic<bool> ready{false};
    cell<int> payload{0};
    parallel(
        [&] {
          payload.set(7);
          ready.store(true, order<"relacy_test.publish", release>);
        },
        [&] { show(ready.load(acquire) ? payload.get() : -1); });
  };
  const site_key publish{"relacy_test.publish", access_kind::store, release};
  EXPECT_EQ(judge(body), "exhausted");
  EXPECT_EQ(judgement(search(body, {}, {.overrides = {{publish, relaxed}}})), "data-race");
}

TEST(relacy_memory, arithmetic_wraps_at_the_width_of_the_type) {
  const auto body = [] {
    atomic<std::uint8_t> byte{255};
    parallel([&] { byte.fetch_add(2, relaxed); }, [&] { byte.fetch_xor(4, relaxed); });
    show(byte.load());
  };
  EXPECT_EQ(outcomes(body), (texts{"253", "5"}));
}

TEST(relacy_memory, a_failed_cas_has_its_own_order_even_if_that_is_the_stronger) {
  const auto failing = [](std::memory_order success, std::memory_order on_failure) {
    return judge([=] {
      atomic<int> flag{0};
      cell<int> payload{0};
      parallel(
          [&] {
            payload.set(1);
            flag.store(1, release);
          },
          [&] {
            int seen = 0;
            if (!flag.compare_exchange_strong(seen, 2, success, on_failure)) show(payload.get());
          });
    });
  };
  EXPECT_EQ(failing(release, acquire), "exhausted");
  EXPECT_EQ(failing(acquire, seq_cst), "exhausted");
  EXPECT_EQ(failing(seq_cst, relaxed), "data-race");
}

TEST(relacy_memory, a_weak_cas_fails_spuriously_up_to_the_bound) {
  const auto body = [] {
    atomic<int> word{0};
    parallel([&] {
      int failures = 0;
      for (int seen = 0; !word.compare_exchange_weak(seen, 1);) ++failures;
      show(failures);
    });
  };
  EXPECT_EQ(outcomes(body, {.spurious = 0}), (texts{"0"}));
  EXPECT_EQ(outcomes(body, {.spurious = 2}), (texts{"0", "1", "2"}));
}

TEST(relacy_memory, plain_access_to_an_atomic_races_unless_both_only_read) {
  using access = void (*)(atomic<int>&);
  const auto pair = [](access one, access other) {
    return judge([=] {
      atomic<int> word{0};
      parallel([&] { one(word); }, [&] { other(word); });
    });
  };
  const access read = [](atomic<int>& word) { word.load_plain(); };
  const access write = [](atomic<int>& word) { word.store_plain(1); };
  const access load = [](atomic<int>& word) { word.load(); };
  const access add = [](atomic<int>& word) { word.fetch_add(1); };
  EXPECT_EQ(pair(read, read), "exhausted");
  EXPECT_EQ(pair(read, load), "exhausted");
  EXPECT_EQ(pair(read, add), "data-race");
  EXPECT_EQ(pair(write, load), "data-race");
}

TEST(relacy_memory, the_last_owner_may_destroy_only_what_it_has_acquired) {
  struct counted {
    atomic<int> owners{2};
    cell<int> payload{1};
  };
  const auto dropping = [](std::memory_order drop_order) {
    return judge([=] {
      auto* shared = new counted;
      parallel_n(2, [&](int) {
        check(shared->payload.get() == 1);
        if (shared->owners.fetch_sub(1, drop_order) == 1) delete shared;
      });
    });
  };
  EXPECT_EQ(dropping(acq_rel), "exhausted");
  EXPECT_EQ(dropping(release), "data-race");
}

TEST(relacy_memory, constructing_an_atomic_is_a_plain_write) {
  const auto body = [] {
    atomic<atomic<int>*> published{nullptr};
    parallel([&] { published.store(new atomic<int>(0), relaxed); },
             [&] {
               if (auto* word = published.load(acquire)) word->fetch_or(1);
             });
  };
  EXPECT_EQ(judge(body), "data-race");
}

TEST(relacy_memory, a_dead_location_cannot_be_used) {
  const auto destroyed = [] {
    auto* word = new atomic<int>(0);
    std::destroy_at(word);
    word->load();
  };
  const auto freed = [] {
    auto* word = new (std::malloc(sizeof(atomic<int>))) atomic<int>(0);
    atomic<void*> block{word};
    std::free(block.load());
    word->load();
  };
  EXPECT_EQ(judge(destroyed), "use-after-destroy");
  EXPECT_EQ(judge(freed), "use-after-destroy");
}

TEST(relacy_memory, an_atomic_outside_the_model_starts_afresh_and_can_be_read_stale) {
  const auto body = [] {
    atomic<bool> done{false};
    parallel(
        [&] {
          outside_atomic.fetch_add(1, relaxed);
          done.store(true, relaxed);
        },
        [&] { show(done.load(relaxed) ? outside_atomic.load(relaxed) : 0); });
  };
  EXPECT_EQ(outcomes(body), (texts{"0", "5", "6"}));
}

}  // namespace
}  // namespace fencepost::relacy_test
