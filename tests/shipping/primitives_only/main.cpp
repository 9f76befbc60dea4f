// A user's program that wants the primitives and not the checker.
#include <thread>

#include <fencepost/sync.hpp>

int main() {
  fencepost::atomic<int> missing{1};
  std::thread([&] { missing.fetch_sub(1); }).join();
  return missing.load();
}
