#include "instrumented/memory/lifetimes.hpp"

#include <algorithm>
#include <utility>

#include "instrumented/front_end.hpp"
#include "instrumented/system/holds.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::uintptr_t zones_per_thread = model_memory::region_size >> memory_zones::shift;

std::uintptr_t zone_of(std::uintptr_t at) {
  return (at - model_memory::base) >> memory_zones::shift;
}

std::uintptr_t region_of_thread(int number) {
  return model_memory::base + number * model_memory::region_size;
}

}  // namespace

void lifetimes::begin_run() {
  for (const int number : each_thread(std::exchange(begun_, 0))) {
    owner& each = owners_[number];
    each.allocations.clear();
    each.deaths.clear();
  }
}

void lifetimes::begin_thread(thread_state& state) {
  const int number = execution_.current_thread();
  memory_zones& zones = state.zones;
  if (owners_[number].state == nullptr) {
    std::fill_n(&zones.alive[number * zones_per_thread], zones_per_thread,
                platform::address_range{region_of_thread(number), model_memory::region_size});
  }
  for (; zones.filled_count != 0; --zones.filled_count) {
    zones.alive[zones.filled[zones.filled_count - 1]] = {};
  }
  const auto stack = execution_.stack();
  state.frames = {.stack = {reinterpret_cast<std::uintptr_t>(stack.data()), stack.size()},
                  .progress = execution_.progress()};
  owners_[number].state = &state;
  owners_[number].has_ended = false;
  owners_[number].shared_locals = {};
  begun_ |= thread_bit(number);
}

void lifetimes::end_thread() {
  owner& own = owners_[execution_.current_thread()];
  own.state->frames.has_fibers = false;
  frame_ends(reinterpret_cast<std::uintptr_t>(own.state->stack_top));
  if (own.shared_locals.size != 0) range_dies(own.shared_locals);
  own.has_ended = true;
}

void lifetimes::remember(std::uintptr_t at, platform::address_range alive) {
  memory_zones& zones = this_thread().zones;
  const auto zone = static_cast<std::uint16_t>(zone_of(at));
  const auto* const end = zones.filled.cbegin() + zones.filled_count;
  if (std::find(zones.filled.cbegin(), end, zone) == end) zones.filled[zones.filled_count++] = zone;
  zones.alive[zone] = alive;
}

[[gnu::noinline]] void lifetimes::check(const void* address, std::uintptr_t code) {
  if (execution_.is_speculating()) return;
  const ordinary_heap scope;
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  const auto number = static_cast<int>(zone_of(at) / zones_per_thread);
  if ((begun_ & thread_bit(number)) == 0) return;
  if (model_memory::is_heap(address)) {
    check_heap(number, at, code);
  } else if (owners_[number].state->frames.stack.holds(at)) {
    check_stack(number, at, code);
  } else {
    check_thread_local(number, at, code);
  }
}

void lifetimes::allocated(const void* block) {
  std::vector<allocation>& own = owners_[execution_.current_thread()].allocations;
  const std::uint32_t step = execution_.steps_taken() + 1;
  if (own.empty() || own.back().step != step) {
    own.push_back({reinterpret_cast<std::uintptr_t>(block), step});
  }
}

// A thread's blocks lie in the order of their allocation.
void lifetimes::check_heap(int number, std::uintptr_t at, std::uintptr_t code) {
  const std::vector<allocation>& all = owners_[number].allocations;
  const exact::known_steps known = execution_.known();
  const auto unknown = std::partition_point(all.begin(), all.end(), [&](const allocation& each) {
    return known.includes(number, each.step);
  });
  const std::uintptr_t end = unknown != all.end() ? unknown->start : model_memory::heap_top(number);
  if (at < end) return remember(at, {region_of_thread(number), end - region_of_thread(number)});
  if (unknown == all.end()) return;
  execution_.fail_and_go_on(
      failure_kind::data_race,
      "a thread uses a block whose allocation by another does not happen before that: {}",
      {nullptr, code}, reinterpret_cast<const void*>(at));
}

// Zero if the thread is on a stack of the program's own making.
std::uintptr_t lifetimes::stack_pointer_of(int number) const {
  const thread_state& other = *owners_[number].state;
  if (other.frames.has_fibers) return 0;
  std::uintptr_t pointer = execution_.stack_pointer_of(number);
  if (other.storage->second_stack().holds(pointer)) {
    pointer = reinterpret_cast<std::uintptr_t>(other.entry().frame);
  }
  return other.frames.stack.holds(pointer) ? pointer : 0;
}

void lifetimes::check_stack(int number, std::uintptr_t at, std::uintptr_t code) {
  const owner& other = owners_[number];
  if (other.has_ended || at < stack_pointer_of(number)) {
    return execution_.fail_and_go_on(
        failure_kind::use_after_destroy,
        "a thread uses a local variable of a function that has returned: {}", {nullptr, code},
        reinterpret_cast<const void*>(at));
  }
  const auto last_over = std::find_if(other.deaths.rbegin(), other.deaths.rend(),
                                      [&](const death& each) { return each.top > at; });
  if (last_over != other.deaths.rend() && !execution_.known().includes(number, last_over->step)) {
    return execution_.fail_and_go_on(failure_kind::data_race,
                                     "a thread uses a local variable of another's, and nothing "
                                     "orders that with its function's return: {}",
                                     {nullptr, code}, reinterpret_cast<const void*>(at));
  }
  frame_watch& frames = other.state->frames;
  frames.lowest_watched = std::min(frames.lowest_watched, at);
  frames.last_top = 0;
  remember(at, {at, frames.stack.start + frames.stack.size - at});
}

void lifetimes::check_thread_local(int number, std::uintptr_t at, std::uintptr_t code) {
  owner& other = owners_[number];
  if (other.has_ended) {
    return execution_.fail_and_go_on(failure_kind::use_after_destroy,
                                     "a thread uses a thread_local of a thread that has ended: {}",
                                     {nullptr, code}, reinterpret_cast<const void*>(at));
  }
  platform::address_range& shared = other.shared_locals;
  const std::uintptr_t start = shared.size != 0 ? std::min(shared.start, at) : at;
  const std::uintptr_t end =
      shared.size != 0 ? std::max(shared.start + shared.size, at + 1) : at + 1;
  shared = {start, end - start};
}

void lifetimes::watch_own(const void* object) {
  frame_watch& frames = this_thread().frames;
  const auto at = reinterpret_cast<std::uintptr_t>(object);
  if (!frames.stack.holds(at)) return;
  frames.lowest_watched = std::min(frames.lowest_watched, at);
  frames.last_top = 0;
}

void lifetimes::frame_ends(std::uintptr_t top) {
  const int number = execution_.current_thread();
  frame_watch& frames = this_thread().frames;
  frames.last_top = top;
  frames.last_progress = *frames.progress;
  if (frames.has_fibers) return;
  if (execution_.unjoined() != 0) {
    const ordinary_heap scope;
    std::vector<death>& deaths = owners_[number].deaths;
    while (!deaths.empty() && deaths.back().top <= top) deaths.pop_back();
    deaths.push_back({top, execution_.steps_taken() + 1});
  }
  if (top <= frames.lowest_watched) return;
  const std::uintptr_t start = std::exchange(frames.lowest_watched, top);
  range_dies({start, top - start});
  for (const int other : each_thread(begun_ & ~thread_bit(number))) {
    memory_zones& zones = owners_[other].state->zones;
    zones.alive[zone_of(frames.stack.start)] = zones.alive[zone_of(top - 1)] = {};
  }
}

void lifetimes::range_dies(platform::address_range dying) {
  const auto* const start = reinterpret_cast<const void*>(dying.start);
  this_run().memory().check_end_of(start, dying.size, nowhere);
  require_no_holds_within(start, dying.size, nowhere);
}

}  // namespace fencepost::detail::instrumented
