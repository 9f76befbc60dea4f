// Uses a little of a primitive, and needs none of its orders.
#include <cstdlib>

#include <fencepost/intrusive_stack.hpp>
#include <fencepost/model.hpp>

struct job : fencepost::stack_node<job> {};

FENCEPOST_MODEL(jobs, none_is_lost) {
  fencepost::intrusive_stack<job> jobs;
  job first;
  job second;
  fencepost::parallel([&] { jobs.push(&first); }, [&] { jobs.push(&second); });
  fencepost::check(jobs.pop() != nullptr && jobs.pop() != nullptr);
  if (std::getenv("BORROWS_A_NAME") == nullptr) return;
  const fencepost::atomic<int> own{0};
  static_cast<void>(own.load(fencepost::order<"stack.pop_all", std::memory_order_acquire>));
}
