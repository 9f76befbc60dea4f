// real_threads MODEL SECONDS: repeats one model until the time is up, and prints how often it ran.
#include <chrono>
#include <iostream>
#include <string>

#include <fencepost/model.hpp>

int main(int argc, char** argv) {
  if (argc != 3 || !fencepost::stand_in_models.contains(argv[1])) {
    std::cerr << "usage: real_threads MODEL SECONDS\n";
    return 2;
  }
  const auto body = fencepost::stand_in_models.at(argv[1]);
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(std::stoi(argv[2]));
  long runs = 0;
  for (; std::chrono::steady_clock::now() < end; ++runs) body();
  std::cout << runs << '\n';
}
