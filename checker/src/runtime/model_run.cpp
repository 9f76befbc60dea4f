#include "runtime/model_run.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <exception>
#include <typeinfo>

#include "runtime/symbols.hpp"

namespace fencepost::detail {
namespace {

// More would take memory that grows with the number of executions.
constexpr std::size_t max_outcomes = 1'000'000;

void append_observation(std::string& outcome, std::string_view text) {
  if (!outcome.empty() && !text.empty()) outcome += ' ';
  outcome += text;
}

std::string describe_current_exception() {
  const std::type_info* type = abi::__cxa_current_exception_type();
  std::string text =
      "uncaught exception of type " + (type != nullptr ? demangle(type->name()) : "?");
  try {
    throw;
  } catch (const std::exception& error) {
    return text + ": " + error.what();
  } catch (...) {
    return text;
  }
}

}  // namespace

model_run::model_run(const search_request& request)
    : body_(request.body),
      model_(request.model),
      search_(request.search),
      sites_(request.search.overrides),
      started_(std::chrono::steady_clock::now()) {}

model_run::~model_run() { restore_outside_cells(); }

moment model_run::now() {
  fail(failure_kind::misuse, "moment::now() needs the rc11 engine", nowhere);
  __builtin_unreachable();
}

void model_run::freeing(const void* /*block*/, std::size_t /*size*/, place /*where*/) {}

void model_run::observe(std::string_view text) {
  const ordinary_heap scope;
  append_observation(threads_[current_thread()].observed, text);
  observers_ |= thread_bit(current_thread());
}

void model_run::reach(std::string_view label) {
  const ordinary_heap scope;
  auto entry = reached_ever_.find(label);
  if (entry == reached_ever_.end()) entry = reached_ever_.emplace(label, false).first;
  if (!entry->second) reached_now_.push_back(&*entry);
}

void model_run::label(const void* object, std::string_view name) {
  if (!describing_) return;
  const ordinary_heap scope;
  labels_[object] = name;
}

bool model_run::preserve(void* address, std::size_t size) {
  if (model_memory::contains(address)) return false;
  const ordinary_heap scope;
  const auto* bytes = static_cast<const std::byte*>(address);
  return preserved_.try_emplace(address, bytes, bytes + size).second;
}

std::int64_t& model_run::time() {
  clocks_used_ = true;
  return threads_[current_thread()].time;
}

void model_run::restore_outside_cells() {
  for (const auto& [address, bytes] : preserved_) std::memcpy(address, bytes.data(), bytes.size());
  preserved_.clear();
}

void model_run::begin_execution() {
  if (!preserved_.empty()) restore_outside_cells();
  model_memory::reset();
  for (; observers_ != 0; observers_ &= observers_ - 1) {
    threads_[std::countr_zero(observers_)].observed.clear();
  }
  if (std::exchange(clocks_used_, false)) {
    for (thread_record& thread : threads_) thread.time = 0;
  }
  interchangeable_ = 0;
  reached_now_.clear();
  ++runs_;
  if (search_.monitor != nullptr) search_.monitor->runs.store(runs_, std::memory_order_relaxed);
}

void model_run::threads_start(int parent, thread_set children) {
  if (!clocks_used_) return;
  for (; children != 0; children &= children - 1) {
    threads_[std::countr_zero(children)].time = threads_[parent].time;
  }
}

void model_run::threads_joined(int parent, thread_set children) {
  thread_record& joiner = threads_[parent];
  for (thread_set rest = clocks_used_ ? children : 0; rest != 0; rest &= rest - 1) {
    joiner.time = std::max(joiner.time, threads_[std::countr_zero(rest)].time);
  }
  const bool unordered = (children & interchangeable_) != 0;
  interchangeable_ &= ~children;
  if ((children & observers_) == 0) return;
  const ordinary_heap scope;
  std::vector<std::string> observed;
  for (thread_set rest = children & observers_; rest != 0; rest &= rest - 1) {
    observed.push_back(std::exchange(threads_[std::countr_zero(rest)].observed, {}));
  }
  // An outcome must not tell interchangeable threads apart.
  if (unordered) std::sort(observed.begin(), observed.end());
  for (const std::string& text : observed) append_observation(joiner.observed, text);
  observers_ |= thread_bit(parent);
}

void model_run::fail_by_exception() {
  fail(failure_kind::exception, describe_current_exception(), nowhere);
  __builtin_unreachable();
}

void model_run::run_body() {
  try {
    body_();
  } catch (...) {
    fail_by_exception();
  }
  if (!model_.check_leaks) return;
  if (const std::optional<model_memory::leak> leak = model_memory::find_leak()) {
    fail(
        failure_kind::leak,
        fmt::format("{} never freed; the first was allocated by thread {}",
                    leak->blocks == 1 ? "a block was" : fmt::format("{} blocks were", leak->blocks),
                    leak->first_thread),
        {nullptr, leak->first_caller});
  }
}

void model_run::count_execution() {
  const ordinary_heap scope;
  if (observers_ != 0 || !found_.outcomes.empty()) {
    // Those before the first observation had the empty outcome.
    if (found_.outcomes.empty() && found_.executions != 0) found_.outcomes[""] = found_.executions;
    if (found_.outcomes.size() < max_outcomes || found_.outcomes.contains(outcome())) {
      ++found_.outcomes[outcome()];
    } else {
      found_.notes.insert(fmt::format("only the first {} outcomes are listed", max_outcomes));
    }
  }
  ++found_.executions;
  for (auto* entry : reached_now_) {
    entry->second = true;
    found_.reached.insert(entry->first);
  }
  if (search_.monitor != nullptr) {
    search_.monitor->executions.store(found_.executions, std::memory_order_relaxed);
  }
}

bool model_run::out_of_time() {
  bool over = search_.monitor != nullptr && search_.monitor->stop.load(std::memory_order_relaxed);
  if (search_.time_limit > 0 && (runs_ < 64 || runs_ % 16 == 0)) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - started_;
    over = over || spent.count() >= search_.time_limit;
  }
  if (over) {
    const ordinary_heap scope;
    found_.verdict = verdict::incomplete;
    found_.message = "the time limit ended the search";
  }
  return over;
}

void model_run::require_legal(const site& used, place where) {
  if (used.legal) return;
  fail(failure_kind::misuse,
       fmt::format("{} is not a legal order for {}", to_string(used.order),
                   used.key.access == access_kind::store ? "a store" : "a load or a failed CAS"),
       where);
}

}  // namespace fencepost::detail
