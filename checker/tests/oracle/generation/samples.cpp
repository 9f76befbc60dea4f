#include "samples.hpp"

#include <rapidcheck.h>

#include "generator.hpp"

namespace fencepost::oracle {

std::vector<program> sample_programs(int count) {
  const rc::Gen<program> generator = programs();
  std::vector<program> samples;
  samples.reserve(count);
  for (int seed = 0; seed < count; ++seed) {
    samples.push_back(generator(rc::Random(seed), seed % rc::kNominalSize).value());
  }
  return samples;
}

}  // namespace fencepost::oracle
