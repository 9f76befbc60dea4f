#include "instrumented/threads/loop_watch.hpp"

#include <algorithm>

#include "instrumented/memory/copy_small.hpp"
#include "runtime/arena.hpp"

namespace fencepost::detail::instrumented {
namespace {

// A loop with more reads or writes in a turn than these is not recognised.
constexpr std::size_t most_reads_in_a_turn = 256;
constexpr std::size_t most_writes_in_a_turn = 32;
// A larger stack is hashed at once, and not copied.
constexpr std::size_t most_copied_words = 2048;
constexpr std::ptrdiff_t most_leaps = 3;

std::uint64_t value_at(platform::address_range bytes) {
  std::uint64_t value = 0;
  copy_small(&value, reinterpret_cast<const void*>(bytes.start), bytes.size);
  return value;
}

}  // namespace

void loop_watch::before_write(const void* address, std::size_t size) {
  if (visits_.empty()) return;
  if (size > 8 || writes_.size() == most_writes_in_a_turn) return changed();
  const ordinary_heap scope;
  const platform::address_range bytes{reinterpret_cast<std::uintptr_t>(address), size};
  writes_.push_back({bytes, value_at(bytes)});
}

void loop_watch::stored(const atomic_store& made, bool is_change) {
  if (visits_.empty() || store_.address != nullptr) {
    if (is_change) changed();
    return;
  }
  store_ = made;
  if (!is_change) return;
  unchanged_from_ = visits_.size();
  leaps_.clear();
}

void loop_watch::note_read(visit made, const platform::thread_view& thread) {
  const ordinary_heap scope;
  // A write that changed nothing is dropped, so that a loop may make any number of them.
  for (std::size_t i = judged_writes_; i < writes_.size();) {
    if (value_at(writes_[i].bytes) == writes_[i].old) {
      writes_.erase(writes_.begin() + static_cast<std::ptrdiff_t>(i));
      continue;
    }
    unchanged_from_ = visits_.size();
    leaps_.clear();
    ++i;
  }
  judged_writes_ = writes_.size();
  if (visits_.size() == 2 * most_reads_in_a_turn) forget_oldest();
  made.clock_readings = clock_readings_;
  made.locks_held = locks_held_;
  made.writes_made = static_cast<std::uint32_t>(writes_.size());
  made.frame = thread.frame;
  made.callee_saved = thread.callee_saved;
  made.stack_start = stacks_.size();
  if (thread.stack.size() > most_copied_words) {
    made.state = live_ != nullptr && made.is_call ? live_->hash_of(thread)
                                                  : platform::hash_of_every_byte(thread);
  } else {
    made.stack_size = thread.stack.size();
    stacks_.insert(stacks_.end(), thread.stack.begin(), thread.stack.end());
  }
  visits_.push_back(made);
}

void loop_watch::forget_oldest() {
  visits_.erase(visits_.begin(), visits_.begin() + most_reads_in_a_turn);
  const std::size_t words = visits_.front().stack_start;
  stacks_.erase(stacks_.begin(), stacks_.begin() + static_cast<std::ptrdiff_t>(words));
  for (visit& each : visits_) each.stack_start -= words;
  unchanged_from_ -= std::min(unchanged_from_, most_reads_in_a_turn);
}

platform::thread_view loop_watch::thread_at(const visit& made) const {
  return {made.frame, made.callee_saved,
          std::span(stacks_).subspan(made.stack_start, made.stack_size)};
}

std::uint64_t loop_watch::state_at(const visit& made) const {
  if (made.state != 0 || made.stack_size == 0) return made.state;
  const ordinary_heap scope;
  return made.state = live_ != nullptr && made.is_call
                          ? live_->hash_of(thread_at(made))
                          : platform::hash_of_every_byte(thread_at(made));
}

template <class Test>
const loop_watch::visit* loop_watch::find_before(std::size_t end, Test is_alike) const {
  const std::size_t first =
      std::max(unchanged_from_, end + 1 - std::min(end + 1, most_reads_in_a_turn));
  for (std::size_t i = end; i-- > first;) {
    const visit& earlier = visits_[i];
    // A loop that lets go of a lock must not be stopped while it holds that lock.
    if (earlier.locks_held < locks_held_) return nullptr;
    if (earlier.locks_held == locks_held_ && is_alike(earlier)) return &earlier;
  }
  return nullptr;
}

const loop_watch::visit* loop_watch::repeated() const {
  const visit& latest = visits_.back();
  return find_before(visits_.size() - 1, [&](const visit& earlier) {
    return earlier.call == latest.call && state_at(earlier) == state_at(latest);
  });
}

const loop_watch::visit* loop_watch::find_repeated(std::uint64_t call, std::uint64_t state) const {
  return find_before(visits_.size(), [&](const visit& earlier) {
    return earlier.call == call && state_at(earlier) == state;
  });
}

bool loop_watch::has_written_only(platform::address_range allowed, const visit& since) const {
  return std::all_of(writes_.begin() + since.writes_made, writes_.end(), [&](const write& each) {
    return allowed.holds(each.bytes.start) && allowed.holds(each.bytes.start + each.bytes.size - 1);
  });
}

bool loop_watch::has_written_to(platform::address_range bytes) const {
  const platform::address_range stored{reinterpret_cast<std::uintptr_t>(store_.address), 16};
  if (bytes.holds(stored.start) || stored.holds(bytes.start)) return true;
  return std::ranges::any_of(writes_, [&](const write& each) {
    return bytes.holds(each.bytes.start) || each.bytes.holds(bytes.start);
  });
}

bool loop_watch::may_end_with_time(const visit& earlier, std::uintptr_t code) const {
  return earlier.clock_readings != clock_readings_ &&
         std::count(leaps_.begin(), leaps_.end(), code) < most_leaps;
}

void loop_watch::leapt(std::uintptr_t code) {
  const ordinary_heap scope;
  leaps_.push_back(code);
  visits_.clear();
  stacks_.clear();
  unchanged_from_ = 0;
}

}  // namespace fencepost::detail::instrumented
