#include "relacy/schedule.hpp"

#include <cstddef>

#include <fmt/core.h>

#include "relacy/report.hpp"

namespace fencepost::detail::relacy {
namespace {

// After this tag come the two lists, each as its length and its members, in LEB128.
constexpr std::string_view format_tag = "R1";
constexpr unsigned step_kinds = static_cast<unsigned>(step_kind::join) + 1;

void put_number(std::string& bytes, std::size_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

void put_list(std::string& bytes, const std::vector<unsigned>& list) {
  put_number(bytes, list.size());
  for (const unsigned member : list) put_number(bytes, member);
}

bool take_number(std::string_view& bytes, unsigned& number) {
  number = 0;
  for (int shift = 0; shift < 32 && !bytes.empty(); shift += 7) {
    const unsigned byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    number |= (byte & 0x7f) << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

bool take_list(std::string_view& bytes, std::vector<unsigned>& list) {
  unsigned size = 0;
  if (!take_number(bytes, size) || size > bytes.size()) return false;
  list.resize(size);
  for (unsigned& member : list) {
    if (!take_number(bytes, member)) return false;
  }
  return true;
}

}  // namespace

unsigned shape_of(const event& step) {
  return step.lane * step_kinds + static_cast<unsigned>(step.kind);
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
  schedule plan;
  if (take_list(bytes, plan.choices) && take_list(bytes, plan.steps) && bytes.empty()) return plan;
  return std::nullopt;
}

}  // namespace fencepost::detail::relacy
