#include "relacy/schedule.hpp"

#include <limits>

#include <fmt/format.h>

#include "relacy/report.hpp"
#include "support/bytes.hpp"

namespace fencepost::detail::relacy {
namespace {

// After this tag come the two lists, each as its length and its members, in LEB128.
constexpr std::string_view format_tag = "R1";
constexpr unsigned step_kinds = static_cast<unsigned>(step_kind::join) + 1;

void put_list(std::string& bytes, const std::vector<unsigned>& list) {
  put_number(bytes, list.size());
  for (const unsigned member : list) put_number(bytes, member);
}

std::vector<unsigned> take_list(std::string_view& bytes) {
  std::vector<unsigned> list(take_number_up_to(bytes, bytes.size()));
  for (unsigned& member : list) {
    member = take_number_up_to(bytes, std::numeric_limits<unsigned>::max());
  }
  return list;
}

}  // namespace

unsigned shape_of(const event& step) {
  return step.thread * step_kinds + static_cast<unsigned>(step.kind);
}

std::string describe_shape(unsigned shape) {
  return fmt::format("{} by thread {}", noun_for(static_cast<step_kind>(shape % step_kinds)),
                     shape / step_kinds);
}

std::string encode(const schedule& plan) {
  std::string bytes(format_tag);
  put_list(bytes, plan.choices);
  put_list(bytes, plan.steps);
  return bytes;
}

std::optional<schedule> decode_schedule(std::string_view bytes) {
  if (!bytes.starts_with(format_tag)) return std::nullopt;
  bytes.remove_prefix(format_tag.size());
  try {
    schedule plan{take_list(bytes), take_list(bytes)};
    return bytes.empty() ? std::optional(plan) : std::nullopt;
  } catch (const malformed_bytes&) {
    return std::nullopt;
  }
}

}  // namespace fencepost::detail::relacy
