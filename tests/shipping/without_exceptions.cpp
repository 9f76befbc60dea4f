// Runs out of memory with no exception, and then breaks a precondition.
#include <cstdio>
#include <cstdlib>

#include <fencepost/mutator_log.hpp>

int main() {
  fencepost::buffer_allocator<> pool({.capacity = std::size_t{1} << 59});
  fencepost::buffer_allocator<>::handle own(pool);
  fencepost::completed_queue<> queue(pool);
  fencepost::mutator_log<> log(queue, own);
  if (log.try_log(nullptr) || pool.try_reserve(1)) return 1;

  fencepost::set_failure_handler([](const char* message) {
    std::printf("handler: %s\n", message);
    std::exit(7);
  });
  const fencepost::epoch_domain refused(0);
}
