// intrusive_stack against a vector.
#include <cstddef>
#include <deque>
#include <ostream>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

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
