// Runs a model under the Relacy engine.
#pragma once

#include <atomic>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include <fencepost/model.hpp>

namespace fencepost::relacy_test {

inline constexpr auto relaxed = std::memory_order_relaxed;
inline constexpr auto acquire = std::memory_order_acquire;
inline constexpr auto release = std::memory_order_release;
inline constexpr auto acq_rel = std::memory_order_acq_rel;
inline constexpr auto seq_cst = std::memory_order_seq_cst;

using texts = std::set<std::string>;

inline result search(const std::function<void()>& body, const model_options& options = {},
                     search_options how = {}) {
  how.engine = engine::relacy;
  return explore(body, options, how);
}

// The kind of failure if there is one, or else the verdict.
inline std::string judgement(const result& found) {
  return std::string(found.failure ? to_string(found.failure->kind) : to_string(found.verdict));
}

inline std::string judge(const std::function<void()>& body, const model_options& options = {}) {
  return judgement(search(body, options));
}

// Of a search that holds; otherwise its judgement alone.
inline texts outcomes(const std::function<void()>& body, const model_options& options = {}) {
  const result found = search(body, options);
  if (!found.ok) return {judgement(found)};
  texts seen;
  for (const auto& [text, count] : found.outcomes) seen.insert(text);
  return seen;
}

inline failure failure_of(const result& found) { return found.failure.value_or(failure{}); }

inline std::vector<trace_step> culprits(const result& found) {
  std::vector<trace_step> steps = failure_of(found).trace.steps;
  std::erase_if(steps, [](const trace_step& step) { return !step.culprit; });
  return steps;
}

inline void show(long long number) { observe(std::to_string(number)); }

}  // namespace fencepost::relacy_test
