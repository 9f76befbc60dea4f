// The seven workloads as models: push.small, push.large, and push.base at N=2 for subtraction.
#include <string>

#include <fencepost/model.hpp>

#include "workloads.hpp"

namespace {

void register_sizes(const workloads::workload& each) {
  const auto add = [&](const char* size, int n) {
    fencepost::register_model({std::string(each.name) + size, [&each, n] { each.run(n); }, {}});
  };
  add(".base", 2);
  add(".small", each.small.n);
  add(".large", each.large.n);
}

[[maybe_unused]] const bool registered = [] {
  for (const workloads::workload& each : workloads::all) register_sizes(each);
  return true;
}();

}  // namespace

// Long enough to time --jobs with.
FENCEPOST_MODEL(chain, huge, .engines = "rc11") { workloads::chain(14); }

FENCEPOST_MODEL(add, symmetric) {
  fencepost::atomic<int> x{0};
  fencepost::parallel_symmetric(5, [&] {
    x.fetch_add(1, workloads::relaxed);
    x.fetch_add(1, workloads::relaxed);
  });
}
