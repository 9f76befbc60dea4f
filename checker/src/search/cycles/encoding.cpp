#include "search/cycles/encoding.hpp"

#include <algorithm>
#include <array>

#include "runtime/addresses.hpp"
#include "support/bytes.hpp"

namespace fencepost::detail::exact {
namespace {

void put_value(std::string& bytes, std::uint64_t value, reader_of_core reader) {
  (reader == reader_of_core::any_process ? put_address : put_local_address)(bytes, value);
}

void put_rank(std::string& bytes, const core_step& step) {
  put_number(bytes, step.rank >> core_step::rank_shift);
}

std::uint64_t take_rank(std::string_view& bytes) {
  return take_number_up_to(bytes, ~std::uint64_t{0} >> core_step::rank_shift)
         << core_step::rank_shift;
}

// The kinds are numbered here, so that event_kind may change.
constexpr std::array stored_kinds{event_kind::read,   event_kind::write, event_kind::fence,
                                  event_kind::choice, event_kind::spawn, event_kind::finish,
                                  event_kind::join};

core_step take_step(std::string_view& bytes, int index, int count) {
  core_step step;
  step.thread = take_number_up_to<std::uint8_t>(bytes, max_threads);
  step.op = static_cast<operation>(take_number_up_to<std::uint8_t>(bytes, 255));
  step.kind = stored_kinds[take_number_up_to(bytes, stored_kinds.size() - 1)];
  if (step.is_read()) {
    step.source = take_number_up_to(bytes, count) - 1;
    step.variant = take_number_up_to<std::uint8_t>(bytes, thread_numbers);
    if (step.source == core_step::none) step.rank = take_rank(bytes);
    if (step.source > index) step.value = take_address(bytes);
  } else if (step.is_store()) {
    step.rank = take_rank(bytes);
  } else if (step.kind == event_kind::choice) {
    step.value = take_number(bytes);
  } else if (step.kind == event_kind::spawn || step.kind == event_kind::join) {
    step.children = take_number_up_to(bytes, thread_bit(thread_numbers) - 1);
  }
  return step;
}

}  // namespace

std::string encode(const core& settled, reader_of_core reader) {
  std::string bytes;
  put_number(bytes, settled.size());
  for (int index = 0; index < settled.size(); ++index) {
    const core_step& step = settled[index];
    put_number(bytes, step.thread);
    put_number(bytes, static_cast<unsigned>(step.op));
    put_number(bytes, std::find(stored_kinds.begin(), stored_kinds.end(), step.kind) -
                          stored_kinds.begin());
    if (step.is_read()) {
      put_number(bytes, step.source + 1);
      put_number(bytes, step.variant);
      if (step.source == core_step::none) put_rank(bytes, step);
      if (step.source > index) put_value(bytes, step.value, reader);
    } else if (step.is_store()) {
      put_rank(bytes, step);
    } else if (step.kind == event_kind::choice) {
      put_number(bytes, step.value);
    } else if (step.kind == event_kind::spawn || step.kind == event_kind::join) {
      put_number(bytes, step.children);
    }
  }
  for (const dependency& each : settled.dependencies) {
    put_number(bytes, each.read);
    put_number(bytes, each.write);
  }
  return bytes;
}

bool is_core(std::string_view bytes) {
  try {
    return decode_core(bytes).size() != 0;
  } catch (const malformed_bytes&) {
    return false;
  }
}

core decode_core(std::string_view bytes) {
  core found;
  found.has_addresses = false;
  const int count = static_cast<int>(take_number_up_to(bytes, bytes.size()));
  if (count == 0) throw malformed_bytes();
  for (int index = 0; index < count; ++index) found.steps.push_back(take_step(bytes, index, count));
  while (!bytes.empty()) {
    const int read = take_number_up_to(bytes, count - 1);
    found.dependencies.push_back({read, take_number_up_to(bytes, count - 1)});
  }
  for (int index = 0; index < count; ++index) {
    // A chain of updates must end, or linking its reads would not.
    if (found.coherence_key(index) % (std::uint64_t{1} << core_step::rank_shift) >
        found.steps.size()) {
      throw malformed_bytes();
    }
  }
  found.link_threads();
  return found;
}

}  // namespace fencepost::detail::exact
