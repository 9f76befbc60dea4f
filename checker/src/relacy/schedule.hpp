// What is needed to run one execution again, perhaps in another process or a later build.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "relacy/event.hpp"

namespace fencepost::detail::relacy {

struct schedule {
  std::vector<unsigned> choices;
  // The shape of each step, other than constructions and destructions, to tell when it is stale.
  std::vector<unsigned> steps;
};

// A step's thread and kind: nothing that depends on addresses, lines or the compiler.
unsigned shape_of(const event& step);
// "a load by thread 2".
std::string describe_shape(unsigned shape);

std::string encode(const schedule& plan);
// Empty unless encode() of this version made the bytes.
std::optional<schedule> decode_schedule(std::string_view bytes);

}  // namespace fencepost::detail::relacy
