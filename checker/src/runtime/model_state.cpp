#include "runtime/model_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "runtime/model_memory.hpp"
#include "runtime/names/journal.hpp"

namespace fencepost::detail {
namespace {

// More would take memory that grows with the number of executions.
constexpr std::size_t max_outcomes = 1'000'000;

void append_observation(std::string& outcome, std::string_view text) {
  if (!outcome.empty() && !text.empty()) outcome += ' ';
  outcome += text;
}

}  // namespace

model_state::model_state() = default;
model_state::~model_state() { restore_outside_cells(); }

void model_state::observe(int thread, std::string_view text) {
  const ordinary_heap scope;
  append_observation(threads_[thread].observed, text);
  observers_ |= thread_bit(thread);
}

void model_state::reach(std::string_view label) {
  const ordinary_heap scope;
  auto entry = reached_ever_.find(label);
  if (entry == reached_ever_.end()) entry = reached_ever_.emplace(label, false).first;
  if (!entry->second) reached_now_.push_back(&*entry);
}

void model_state::label(const void* object, std::string_view name) {
  if (!describing_) return;
  const ordinary_heap scope;
  labels_[object] = name;
}

names::journal& model_state::journal() {
  if (journal_ == nullptr) journal_ = std::make_unique<names::journal>();
  return *journal_;
}

step_note model_state::note(int thread, occasion why, const void* object, std::uint64_t value) {
  if (!describing_) return {};
  const ordinary_heap scope;
  return journal().observe(thread, why, object, value);
}

void model_state::note_plain_access(int thread, std::uintptr_t code, const void* object) {
  const ordinary_heap scope;
  journal().observe_plain(thread, code, object);
}

step_note model_state::note_of_plain_access(int thread, std::uintptr_t code, const void* object) {
  return journal_ != nullptr ? journal_->plain_note(thread, code, object) : step_note{};
}

bool model_state::preserve(void* address, std::size_t size) {
  if (model_memory::contains(address)) return false;
  const ordinary_heap scope;
  const auto* bytes = static_cast<const std::byte*>(address);
  return preserved_.try_emplace(address, bytes, bytes + size).second;
}

std::int64_t& model_state::time(int thread) {
  clocks_used_ = true;
  return threads_[thread].time;
}

void model_state::restore_outside_cells() {
  for (const auto& [address, bytes] : preserved_) {
    // A write through a guessed pointer may have faulted, as this one then would.
    if (std::memcmp(address, bytes.data(), bytes.size()) == 0) continue;
    std::memcpy(address, bytes.data(), bytes.size());
  }
  preserved_.clear();
}

void model_state::begin_run() {
  has_exited_ = false;
  journal_.reset();
  if (!preserved_.empty()) restore_outside_cells();
  model_memory::reset();
  for (const int thread : each_thread(std::exchange(observers_, 0)))
    threads_[thread].observed.clear();
  if (std::exchange(clocks_used_, false)) {
    for (thread_record& thread : threads_) thread.time = 0;
  }
  interchangeable_ = 0;
  reached_now_.clear();
}

void model_state::threads_start(int parent, thread_set children, bool interchangeable) {
  if (interchangeable) interchangeable_ |= children;
  if (!clocks_used_) return;
  for (const int child : each_thread(children)) threads_[child].time = threads_[parent].time;
}

void model_state::threads_joined(int parent, thread_set children) {
  thread_record& joiner = threads_[parent];
  for (const int child : each_thread(clocks_used_ ? children : 0)) {
    joiner.time = std::max(joiner.time, threads_[child].time);
  }
  const bool unordered = (children & interchangeable_) != 0;
  interchangeable_ &= ~children;
  if ((children & observers_) == 0) return;
  const ordinary_heap scope;
  std::vector<std::string> observed;
  for (const int child : each_thread(children & observers_)) {
    observed.push_back(std::exchange(threads_[child].observed, {}));
  }
  // An outcome must not tell interchangeable threads apart.
  if (unordered) std::sort(observed.begin(), observed.end());
  for (const std::string& text : observed) append_observation(joiner.observed, text);
  observers_ |= thread_bit(parent);
}

void model_state::count_execution(result& found) {
  const ordinary_heap scope;
  if (observers_ != 0 || !found.outcomes.empty()) {
    // Those before the first observation had the empty outcome.
    if (found.outcomes.empty() && found.executions != 0) found.outcomes[""] = found.executions;
    if (found.outcomes.size() < max_outcomes || found.outcomes.contains(outcome())) {
      ++found.outcomes[outcome()];
    } else {
      found.notes.insert(fmt::format("only the first {} outcomes are listed", max_outcomes));
    }
  }
  ++found.executions;
  for (auto* entry : reached_now_) {
    entry->second = true;
    found.reached.insert(entry->first);
  }
}

}  // namespace fencepost::detail
