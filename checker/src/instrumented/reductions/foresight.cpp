#include "instrumented/reductions/foresight.hpp"

#include <algorithm>

#include "instrumented/front_end.hpp"
#include "instrumented/machine_code/traps.hpp"
#include "instrumented/machine_code/users_objects.hpp"
#include "instrumented/memory/copy_small.hpp"
#include "support/hash.hpp"

namespace fencepost::detail::instrumented {
namespace {

std::optional<std::uint64_t> value_if_repeated(platform::address_range bytes,
                                               std::uint32_t horizon) {
  const thread_state& me = this_thread();
  if (bytes.size > 8 || horizon == 0 || me.loops.has_written_to(bytes) ||
      !me.recent.has_read(bytes, horizon, this_execution().last_release())) {
    return std::nullopt;
  }
  std::uint64_t value = 0;
  copy_small(&value, reinterpret_cast<const void*>(bytes.start), bytes.size);
  return value;
}

}  // namespace

bool premises::ask(platform::address_range bytes, std::uint32_t horizon) {
  if (is_constant(bytes.start)) return true;
  for (const premise& each : asked_) {
    if (each.bytes.start == bytes.start && each.bytes.size == bytes.size)
      return each.value.has_value();
  }
  return asked_.emplace_back(premise{bytes, value_if_repeated(bytes, horizon)}).value.has_value();
}

bool premises::hold(std::uint32_t horizon) const {
  return std::ranges::all_of(asked_, [&](const premise& each) {
    return value_if_repeated(each.bytes, horizon) == each.value;
  });
}

foresight::foresight() : live_(scanned_code()), machine_(scanned_code()) {}

foresight& foresight::of_program() {
  static constinit foresight* only = nullptr;
  static constinit const platform::code_map* of_code = nullptr;
  if (std::exchange(of_code, &scanned_code()) != of_code) {
    const ordinary_heap scope;
    delete std::exchange(only, new foresight());
  }
  return *only;
}

outlook foresight::outlook_of(const platform::arrival& arrived) {
  const std::uint64_t state = live_.hash_of(arrived.thread.view());
  std::uint64_t identity = hash_with(state, arrived.target);
  for (const std::uint64_t each : arrived.arguments) identity = hash_with(identity, each);
  return {identity, state, arrived.thread.view().return_address(), arrived.hook, arrived.arguments};
}

std::optional<outlook> foresight::after(const loop_watch::visit& from,
                                        const platform::hook_reply& reply, std::uint32_t horizon) {
  constexpr std::size_t most_remembered = 1U << 17;
  if (!from.is_call || from.stack_size == 0) return std::nullopt;
  const thread_state& me = this_thread();
  const std::uintptr_t shared_from = me.frames.lowest_watched;
  if (remembered_.size() == most_remembered) remembered_.clear();
  const auto [entry, is_new] =
      remembered_.try_emplace(hash_with(me.loops.state_at(from) + shared_from, hash_of(reply)));
  memory& known = entry->second;
  if (!is_new && known.relied_on.hold(horizon)) return known.found;
  known = {};
  const auto arrived = machine_.from(me.loops.thread_at(from), reply, shared_from, [&](auto bytes) {
    return known.relied_on.ask(bytes, horizon);
  });
  if (arrived) known.found = outlook_of(*arrived);
  return known.found;
}

std::optional<outlook> foresight::advance(platform::thread_copy& thread,
                                          const platform::hook_reply& reply, std::uint32_t horizon,
                                          premises& relied_on) {
  auto arrived = machine_.from(thread.view(), reply, UINTPTR_MAX,
                               [&](auto bytes) { return relied_on.ask(bytes, horizon); });
  if (!arrived) return std::nullopt;
  const outlook found = outlook_of(*arrived);
  thread = std::move(arrived->thread);
  return found;
}

std::uint64_t hash_of(const platform::hook_reply& reply) {
  const std::uint64_t flags = reply.result[1] + (reply.fails_on_a_match ? 2 : 0);
  return hash_with(hash_with(reply.result[0], flags + 4 * reply.overwritten.start), reply.found);
}

}  // namespace fencepost::detail::instrumented
