// intrusive_stack against a vector, and the single-threaded rules of epoch_domain.
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

#include <fencepost/epoch.hpp>
#include <fencepost/intrusive_stack.hpp>

namespace {

struct numbered_node : fencepost::stack_node<numbered_node> {
  int number = 0;
};

struct stack_system {
  std::deque<numbered_node> nodes;
  fencepost::intrusive_stack<numbered_node> stack;
};

using stack_reference = std::vector<int>;  // top first
using stack_command = rc::state::Command<stack_reference, stack_system>;

std::vector<int> numbers_from(const numbered_node* node) {
  std::vector<int> numbers;
  for (; node != nullptr; node = node->next()) numbers.push_back(node->number);
  return numbers;
}

// A chain of one goes in by push().
struct prepend_chain : stack_command {
  std::vector<int> chain = *rc::gen::container<std::vector<int>>(
      *rc::gen::inRange<std::size_t>(1, 4), rc::gen::arbitrary<int>());

  void apply(stack_reference& numbers) const override {
    numbers.insert(numbers.begin(), chain.begin(), chain.end());
  }
  void run(const stack_reference& before, stack_system& system) const override {
    numbered_node* first = nullptr;
    numbered_node* last = nullptr;
    for (const int number : chain) {
      numbered_node* added = &system.nodes.emplace_back();
      added->number = number;
      if (last != nullptr) last->set_next(added);
      if (first == nullptr) first = added;
      last = added;
    }
    const bool was_empty =
        first == last ? system.stack.push(first) : system.stack.prepend(first, last);
    RC_ASSERT(was_empty == before.empty());
    RC_ASSERT(numbers_from(system.stack.top()) == nextState(before));
    RC_ASSERT(system.stack.size() == before.size() + chain.size());
  }
  void show(std::ostream& out) const override { out << "prepend " << rc::toString(chain); }
};

struct pop_node : stack_command {
  void apply(stack_reference& numbers) const override {
    if (!numbers.empty()) numbers.erase(numbers.begin());
  }
  void run(const stack_reference& before, stack_system& system) const override {
    const std::vector<int> top(before.begin(), before.begin() + (before.empty() ? 0 : 1));
    RC_ASSERT(numbers_from(system.stack.pop()) == top);
    RC_ASSERT(system.stack.empty() == (before.size() <= 1));
  }
};

struct pop_every_node : stack_command {
  void apply(stack_reference& numbers) const override { numbers.clear(); }
  void run(const stack_reference& before, stack_system& system) const override {
    RC_ASSERT(numbers_from(system.stack.pop_all()) == before);
    RC_ASSERT(system.stack.empty());
  }
};

}  // namespace

RC_GTEST_PROP(stack, matches_a_vector, ()) {
  stack_system system;
  rc::state::check(stack_reference{}, system,
                   rc::state::gen::execOneOfWithArgs<prepend_chain, prepend_chain, pop_node,
                                                     pop_node, pop_every_node>());
}

TEST(stack, top_has_its_cache_lines_to_itself) {
  EXPECT_EQ(alignof(fencepost::intrusive_stack<numbered_node>), fencepost::padding_size);
  EXPECT_EQ(sizeof(fencepost::intrusive_stack<numbered_node>), fencepost::padding_size);
#if defined(__x86_64__) || defined(__aarch64__)
  EXPECT_EQ(fencepost::padding_size, 128U);
#endif
}

RC_GTEST_PROP(epoch, sections_nest_like_a_counter, (const std::vector<bool>& entering)) {
  fencepost::epoch_domain epochs(1);
  fencepost::epoch_domain::handle reader(epochs);
  std::size_t depth = 0;
  std::uint64_t grace_periods = 0;
  for (const bool enter : entering) {
    if (enter) {
      reader.enter();
      ++depth;
    } else if (depth != 0) {
      reader.leave();
      --depth;
    } else {
      reader.synchronize();
      ++grace_periods;
    }
    RC_ASSERT(reader.in_section() == (depth != 0));
    RC_ASSERT(epochs.current_epoch() == grace_periods);
  }
  for (; depth != 0; --depth) reader.leave();
}

TEST(epoch, refuses_a_handle_count_out_of_range) {
  using fencepost::epoch_domain;
  EXPECT_THROW(epoch_domain{0}, std::invalid_argument);
  EXPECT_THROW(epoch_domain{epoch_domain::handle_limit + 1}, std::invalid_argument);
  EXPECT_THROW(epoch_domain{SIZE_MAX}, std::invalid_argument);
  EXPECT_EQ(epoch_domain{epoch_domain::handle_limit}.max_handles(), epoch_domain::handle_limit);
}

TEST(epoch, refuses_one_handle_too_many_until_another_goes) {
  fencepost::epoch_domain epochs(2);
  std::optional<fencepost::epoch_domain::handle> first(std::in_place, epochs);
  const fencepost::epoch_domain::handle second(epochs);
  EXPECT_THROW(fencepost::epoch_domain::handle{epochs}, std::length_error);
  first.reset();
  EXPECT_NO_THROW(fencepost::epoch_domain::handle{epochs});
}

TEST(epoch, refuses_to_wait_for_the_callers_own_section) {
  fencepost::epoch_domain epochs(1);
  fencepost::epoch_domain::handle reader(epochs);
  const fencepost::read_section section(reader);
  EXPECT_THROW(reader.synchronize(), std::logic_error);
  EXPECT_EQ(epochs.current_epoch(), 0U);
}

TEST(epoch, wraps_to_zero) {
  fencepost::epoch_domain epochs(1, (std::uint64_t{1} << 63) - 1);
  epochs.synchronize();
  EXPECT_EQ(epochs.current_epoch(), 0U);
}
