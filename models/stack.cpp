// Models of <fencepost/intrusive_stack.hpp>.
#include <algorithm>
#include <array>
#include <initializer_list>

#include <fencepost/epoch.hpp>
#include <fencepost/intrusive_stack.hpp>
#include <fencepost/model.hpp>

namespace {

using fencepost::check;
using fencepost::engine;
using fencepost::parallel;
using fencepost::reach;

struct stack_item : fencepost::stack_node<stack_item> {
  fencepost::cell<int> payload{0};
};
using item_stack = fencepost::intrusive_stack<stack_item>;

// What a read of a deleted node is called. Only the seam's cells see their destructor as a write.
#ifdef FENCEPOST_INSTRUMENTED
constexpr const char* read_of_deleted = "use-after-destroy";
#else
constexpr const char* read_of_deleted = "data-race";
#endif

void fill_and_push(item_stack& stack, stack_item& item) {
  item.payload.set(7);
  stack.push(&item);
}

// Each item must be in exactly one of the chains, and they must hold nothing else.
template <std::size_t Count>
void check_chains_hold(const std::array<stack_item, Count>& items,
                       std::initializer_list<const stack_item*> chains) {
  std::array<bool, Count> seen{};
  for (const stack_item* each : chains) {
    for (; each != nullptr; each = each->next()) {
      check(!seen.at(each - items.data()), "no node is in two places, or in a cycle");
      seen.at(each - items.data()) = true;
    }
  }
  for (const bool found : seen) check(found, "no node is lost");
}

}  // namespace

FENCEPOST_MODEL(stack, pop_sees_payload, .must_reach = {"popped", "empty"},
                .claim = "What a thread wrote before a push is visible to the thread that pops.") {
  item_stack stack;
  stack_item item;
  parallel([&] { fill_and_push(stack, item); },
           [&] {
             const stack_item* popped = stack.pop();
             if (popped == nullptr) return reach("empty");
             check(popped->payload.get() == 7, "the payload is whole");
             check(popped->next() == nullptr && stack.empty(), "the node has left the stack");
             reach("popped");
           });
}

FENCEPOST_MODEL(stack, retried_pop_sees_payload, .must_reach = {"newer", "older"},
                .claim = "A pop that a push overtakes sees the payload of the node it ends with.") {
  item_stack stack;
  std::array<stack_item, 2> items;
  stack_item* popped = nullptr;
  fill_and_push(stack, items[0]);
  parallel([&] { fill_and_push(stack, items[1]); },
           [&] {
             popped = stack.pop();
             check(popped != nullptr && popped->payload.get() == 7, "the payload is whole");
             reach(popped == &items[1] ? "newer" : "older");
           });
  check_chains_hold(items, {popped, stack.top()});
}

FENCEPOST_MODEL(stack, pop_all_sees_every_payload, .must_reach = {"both"},
                .claim = "pop_all sees the payloads of all its nodes, whoever pushed them.") {
  item_stack stack;
  std::array<stack_item, 2> items;
  stack_item* taken = nullptr;
  parallel([&] { fill_and_push(stack, items[0]); }, [&] { fill_and_push(stack, items[1]); },
           [&] {
             taken = stack.pop_all();
             for (const stack_item* each = taken; each != nullptr; each = each->next()) {
               check(each->payload.get() == 7, "the payload is whole");
               if (each != taken) reach("both");
             }
           });
  check_chains_hold(items, {taken, stack.top()});
}

FENCEPOST_MODEL(stack, exchange_all_passes_payloads_on, .must_reach = {"displaced", "taken"},
                .claim = "exchange_all sees the chain that it displaces, and publishes its own.") {
  item_stack stack;
  std::array<stack_item, 2> items;
  fencepost::parallel_n(2, [&](int self) {
    items[self].payload.set(7);
    const stack_item* other = stack.exchange_all(&items[self]);
    if (other == nullptr) return;
    check(other->payload.get() == 7, "the payload is whole");
    reach(self == 0 ? "displaced" : "taken");
  });
}

FENCEPOST_MODEL(stack, one_push_finds_it_empty,
                .claim = "Racing pushes lose nothing, and only the bottom one finds it empty.") {
  item_stack stack;
  std::array<stack_item, 2> items;
  std::array<bool, 2> was_empty{};
  fencepost::parallel_n(2, [&](int self) { was_empty[self] = stack.push(&items[self]); });
  check_chains_hold(items, {stack.top()});
  for (int i = 0; i < 2; ++i) {
    check(was_empty[i] == (items[i].next() == nullptr), "the bottom node found the stack empty");
  }
}

FENCEPOST_MODEL(stack, node_has_one_popper, .must_reach = {"first won", "second won"},
                .claim = "Racing pops take different nodes, from the top down.") {
  item_stack stack;
  std::array<stack_item, 3> items;
  std::array<stack_item*, 2> popped{};
  for (stack_item& item : items) stack.push(&item);
  fencepost::parallel_n(2, [&](int self) {
    popped[self] = stack.pop();
    popped[self]->payload.set(self);
  });
  check_chains_hold(items, {popped[0], popped[1], stack.top()});
  check(stack.top() == items.data(), "the oldest node is the one left");
  reach(popped[0] == &items[2] ? "first won" : "second won");
}

FENCEPOST_MODEL(stack, chain_arrives_whole, .must_reach = {"arrived"},
                .claim = "A prepended chain appears all at once, in order, with its payloads.") {
  item_stack stack;
  std::array<stack_item, 2> items;
  parallel(
      [&] {
        for (stack_item& item : items) item.payload.set(7);
        items[0].set_next(&items[1]);
        stack.prepend(items.data(), &items[1]);
      },
      [&] {
        const stack_item* first = stack.pop();
        if (first == nullptr) return;
        const stack_item* second = stack.pop();
        check(first == items.data() && second == &items[1], "the chain keeps its order");
        check(first->payload.get() == 7 && second->payload.get() == 7, "the payloads are whole");
        reach("arrived");
      });
}

FENCEPOST_MODEL(stack, seven_threads_conserve_nodes, .must_reach = {"all took"},
                .engines = engine::rc11,
                .claim = "Four pushers, two pops and a pop_all lose no node and no payload.") {
  item_stack stack;
  std::array<stack_item, 4> items;
  std::array<stack_item*, 3> taken{};
  fencepost::parallel_n(7, [&](int self) {
    if (self < 4) return fill_and_push(stack, items[self]);
    taken[self - 4] = self < 6 ? stack.pop() : stack.pop_all();
    for (const stack_item* each = taken[self - 4]; each != nullptr; each = each->next()) {
      check(each->payload.get() == 7, "the payload is whole");
    }
  });
  check_chains_hold(items, {taken[0], taken[1], taken[2], stack.top()});
  if (std::ranges::count(taken, nullptr) == 0) reach("all took");
}

FENCEPOST_MODEL(stack, grace_period_makes_reuse_safe, .must_reach = {"reused node taken"},
                .spurious = 0,
                .claim = "With pops in read sections, a node may return after a grace period.") {
  item_stack stack;
  std::array<stack_item, 2> items;
  fencepost::epoch_domain epochs(1);
  fencepost::epoch_domain::handle reader(epochs);
  stack_item* popped = nullptr;
  for (stack_item& item : items) stack.push(&item);
  parallel(
      [&] {
        const fencepost::read_section section(reader);
        popped = stack.pop();
        if (popped->payload.get() == 7) reach("reused node taken");
      },
      [&] {
        // The only thread that pushes, so its own pop needs no section.
        stack_item* reused = stack.pop();
        epochs.synchronize();
        fill_and_push(stack, *reused);
      });
  check_chains_hold(items, {popped, stack.top()});
}

FENCEPOST_MODEL(stack, reuse_without_grace_period_is_aba, .expect = "check",
                .claim = "Pushing a popped node straight back lets a slow pop lose other nodes.") {
  item_stack stack;
  std::array<stack_item, 2> items;
  stack_item* popped = nullptr;
  for (stack_item& item : items) stack.push(&item);
  parallel([&] { popped = stack.pop(); }, [&] { stack.push(stack.pop()); });
  check_chains_hold(items, {popped, stack.top()});
}

FENCEPOST_MODEL(stack, freeing_without_grace_period_is_unsafe, .expect = read_of_deleted,
                .claim = "Deleting a popped node at once races with a losing pop.") {
  item_stack stack;
  stack.push(new stack_item);
  fencepost::parallel_n(2, [&](int /*self*/) { delete stack.pop(); });
}
