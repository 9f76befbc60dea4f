// A function on the seam or, with CALLER, a program that calls it.
#include <fencepost/sync.hpp>

void increment(fencepost::atomic<int>& count);

#ifdef CALLER
int main() {
  fencepost::atomic<int> count{-1};
  increment(count);
  return count.load();
}
#else
void increment(fencepost::atomic<int>& count) { count.fetch_add(1); }
#endif
