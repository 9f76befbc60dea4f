// The shadow and its packed form, against a list that forgets nothing.
#include "instrumented/memory/shadow.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <vector>

#include <gtest/gtest.h>

namespace fencepost::detail::instrumented {
namespace {

constexpr int shadow_threads = 3;

// Threads that access bytes, and now and then synchronise. An access that clashes is taken back, as
// if it had never been tried, so one history holds many questions.
class shadow_history {
 public:
  shadow_history(unsigned seed, std::uintptr_t words) : random_(seed), words_(words) {}

  void take_step() {
    const int thread = static_cast<int>(below(shadow_threads));
    if (below(words_) == 0) return learn_from(thread, static_cast<int>(below(shadow_threads)));
    if (below(8) == 0) ++clocks_[thread].steps[thread];
    const std::size_t size = std::size_t{1} << below(4);
    const std::uintptr_t start = 4096 + below(words_) * 8 + below(8 / size) * size;
    const auto kind = static_cast<std::uint8_t>(below(3) == 0 ? below(4) : memory_access::reads);
    access(start, size,
           {.code = below(2),
            .index = clocks_[thread][thread] + 1,
            .thread = static_cast<std::uint8_t>(thread),
            .kind = kind,
            .bytes = static_cast<std::uint8_t>(((1U << size) - 1) << start % 8)});
  }

  int clashes() const { return clashes_; }

 private:
  std::uintptr_t below(std::uintptr_t limit) { return random_() % limit; }

  void learn_from(int thread, int other) {
    ++clocks_[other].steps[other];
    clocks_[thread].assign_join(clocks_[thread], clocks_[other], 1);
  }

  void access(std::uintptr_t start, std::size_t size, const memory_access& added) {
    const exact::known_steps known(clocks_[added.thread]);
    std::vector<memory_access>& all = all_[start / 8];
    bool meets = false;
    bool clashes = false;
    for (const memory_access& earlier : all) {
      if (earlier.thread == added.thread || known.includes(earlier.thread, earlier.index) ||
          (earlier.bytes & added.bytes) == 0) {
        continue;
      }
      meets = true;
      const bool both_atomic = (earlier.kind & added.kind & memory_access::atomic) != 0;
      clashes |= earlier.races_with(added) || (both_atomic && earlier.bytes != added.bytes);
    }
    const auto* const address = reinterpret_cast<const void*>(start);
    const void* freed = address;
    ASSERT_EQ(tested_.check_write(freed, size, added.thread, known) != nullptr, meets);
    if (clashes) {
      // add() may prune before it finds the clash, which ends a real run, so it is asked of a copy.
      ASSERT_FALSE(tested_.try_add(address, size, added));
      if (++clashes_ % 8 != 0) return;
      ASSERT_NE(shadow(tested_).add(address, size, added, known), nullptr);
      return;
    }
    if (!tested_.try_add(address, size, added)) {
      ASSERT_EQ(tested_.add(address, size, added, known), nullptr);
    }
    all.push_back(added);
  }

  std::mt19937 random_;
  std::uintptr_t words_;
  shadow tested_{512, 1024};
  std::array<exact::vector_clock, shadow_threads> clocks_{};
  std::map<std::uintptr_t, std::vector<memory_access>> all_;
  int clashes_ = 0;
};

TEST(shadow, finds_the_clashes_of_a_list_that_forgets_nothing) {
  // From words that never leave the table to words that seldom stay in it.
  for (const unsigned words : {20, 300, 600, 1500}) {
    shadow_history history(words, words);
    for (int step = 0; step < 20'000 && !HasFailure(); ++step) history.take_step();
    EXPECT_GT(history.clashes(), 1000) << words;
  }
}

TEST(shadow, forgets_packed_words_when_it_is_cleared) {
  const exact::vector_clock nothing;
  const exact::known_steps known(nothing);
  const auto* const block = reinterpret_cast<const void*>(4096);
  shadow tested(512, 1024);
  tested.add(block, 65536, {0, 1, 1, memory_access::writes}, known);
  EXPECT_NE(tested.add(block, 1, {0, 1, 2, memory_access::reads}, known), nullptr);
  tested.clear();
  EXPECT_TRUE(tested.try_add(block, 1, {0, 1, 2, memory_access::reads}));
  EXPECT_EQ(tested.add(block, 65536, {0, 1, 2, memory_access::writes}, known), nullptr);
}

TEST(packed_accesses, stores_equal_lists_once) {
  const std::array<memory_access, 2> list{
      {{1, 2, 1, memory_access::reads, 0xff}, {2, 1, 2, memory_access::writes, 0x0f}}};
  const auto any = [](const memory_access&) { return true; };
  packed_accesses packed;
  for (std::uintptr_t word = 0; word < 1000; ++word) packed.put(word, list);
  EXPECT_EQ(packed.find(0, any), packed.find(999, any));
  std::vector<memory_access> taken;
  packed.take(0, taken);
  EXPECT_TRUE(std::ranges::equal(taken, list));
  EXPECT_EQ(packed.find(0, any), nullptr);
  EXPECT_EQ(*packed.find(1, any), list[0]);
}

}  // namespace
}  // namespace fencepost::detail::instrumented
