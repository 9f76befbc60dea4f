#include "rc11/schedule.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace fencepost::detail::rc11 {
namespace {

constexpr std::uint64_t schedule_format = 1;

void put_number(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

std::optional<std::uint64_t> get_number(std::string_view& bytes, std::uint64_t limit) {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 63 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number <= limit ? std::optional(number) : std::nullopt;
  }
  return std::nullopt;
}

// Leaves out values and lines, which may change while the execution stays the same. The values of
// `action` are therefore part of the format: add new ones at the end.
std::uint32_t fingerprint_with(std::uint32_t hash, const event& operation) {
  const auto mix = [&](unsigned byte) { hash = (hash ^ byte) * 16777619 + 1; };
  mix(operation.thread);
  mix(static_cast<unsigned>(operation.act));
  for (const site* used : {operation.success_site, operation.failure_site}) {
    if (used == nullptr) continue;
    mix(static_cast<unsigned>(used->order));
    if (!used->use.named) continue;
    for (const char letter : used->key.name) mix(static_cast<unsigned char>(letter));
  }
  return hash;
}

// How many writes that had already run follow the one that this operation read or made.
std::uint64_t distance_of(const event& operation, std::uint64_t run_start) {
  if (operation.kind == event_kind::other) return operation.value;
  if (operation.kind == event_kind::touch) return 0;
  const event& write = operation.kind == event_kind::read ? *operation.source : operation;
  const std::vector<event*>& co = operation.loc->co;
  return std::count_if(co.begin() + write.co_index + 1, co.end(), [&](const event* later) {
    return later->ran > run_start && later->ran < operation.ran;
  });
}

}  // namespace

std::vector<const event*> events_run_since(const graph& searched, std::uint64_t run_start) {
  std::vector<const event*> found;
  for (int thread = 0; thread < searched.thread_count(); ++thread) {
    for (const event* step : searched.thread(thread)) {
      if (step->ran > run_start) found.push_back(step);
    }
  }
  std::sort(found.begin(), found.end(),
            [](const event* left, const event* right) { return left->ran < right->ran; });
  return found;
}

std::uint64_t pretend_to_run(const graph& searched, std::uint64_t tick) {
  std::array<std::uint32_t, thread_numbers> done{};
  const auto can_run = [&](const event& step) {
    for (int thread = 0; thread < searched.thread_count(); ++thread) {
      if (thread != step.thread && (*step.past)[thread] > done[thread]) return false;
    }
    return true;
  };
  for (std::uint64_t before = tick + 1; before != tick;) {
    before = tick;
    for (int thread = 0; thread < searched.thread_count(); ++thread) {
      const std::vector<event*>& steps = searched.thread(thread);
      while (done[thread] < steps.size() && can_run(*steps[done[thread]])) {
        steps[done[thread]++]->ran = ++tick;
      }
    }
  }
  return tick;
}

std::string encode_schedule(std::span<const event* const> in_order, int failed_thread) {
  std::vector<const event*> operations;
  std::copy_if(
      in_order.begin(), in_order.end(), std::back_inserter(operations), [](const event* step) {
        return step->act != action::follow && (step->kind != event_kind::write || !step->rmw);
      });
  std::uint32_t fingerprint = 0;
  std::uint64_t count = 0;
  std::string stretches;
  for (std::size_t i = 0; i < operations.size(); ++i) {
    const event& operation = *operations[i];
    fingerprint = fingerprint_with(fingerprint, operation);
    ++count;
    const std::uint64_t distance = distance_of(operation, operations.front()->ran - 1);
    const bool goes_on = i + 1 < operations.size() && operations[i + 1]->thread == operation.thread;
    if (goes_on && distance == 0 && operation.variant == 0) continue;
    put_number(stretches, operation.thread);
    put_number(stretches, std::exchange(count, 0));
    put_number(stretches, distance);
    put_number(stretches, operation.variant);
  }
  std::string bytes;
  put_number(bytes, schedule_format);
  put_number(bytes, failed_thread);
  put_number(bytes, fingerprint);
  return bytes + stretches;
}

std::optional<guide> guide::decode(std::string_view bytes) {
  constexpr std::uint64_t any = std::numeric_limits<std::uint32_t>::max();
  if (get_number(bytes, any) != schedule_format) return std::nullopt;
  const auto failed_thread = get_number(bytes, max_threads);
  const auto fingerprint = get_number(bytes, any);
  if (!failed_thread || !fingerprint) return std::nullopt;
  guide decoded;
  decoded.failed_thread_ = static_cast<int>(*failed_thread);
  decoded.fingerprint_ = static_cast<std::uint32_t>(*fingerprint);
  while (!bytes.empty()) {
    const auto thread = get_number(bytes, max_threads);
    const auto count = get_number(bytes, any);
    const auto distance = get_number(bytes, any);
    const auto variant = get_number(bytes, thread_numbers);
    if (!thread || count.value_or(0) == 0 || !distance || !variant) return std::nullopt;
    decoded.stretches_.push_back(
        {static_cast<int>(*thread),
         *count,
         {static_cast<std::uint32_t>(*distance), static_cast<std::uint8_t>(*variant)}});
  }
  return decoded;
}

bool guide::has_more_for(int thread) const {
  return std::any_of(stretches_.begin() + static_cast<std::ptrdiff_t>(next_), stretches_.end(),
                     [&](const stretch& each) { return each.thread == thread; });
}

guide::turn guide::take(const event& operation) {
  if (finished()) return {};
  ++taken_;
  seen_ = fingerprint_with(seen_, operation);
  if (--stretches_[next_].count != 0) return {};
  return stretches_[next_++].last;
}

}  // namespace fencepost::detail::rc11
