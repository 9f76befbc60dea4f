// Runs one engine on one model.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <system_error>

#include <fencepost/model.hpp>

#include "runtime/arena.hpp"
#include "runtime/assumptions.hpp"
#include "runtime/model_run.hpp"
#include "runtime/verdicts.hpp"

namespace fencepost {
namespace {

std::string fault_in(const model_options& options) {
  constexpr std::size_t least_stack = 4096;
  if (!options.expect.unknown.empty()) {
    return fmt::format(".expect is {}, which is no kind of failure", options.expect.unknown);
  }
  if (!options.engines.unknown.empty()) {
    return fmt::format(".engines has {}; use rc11, relacy or all", options.engines.unknown);
  }
  if (!options.memory_model.unknown.empty()) {
    return fmt::format(".memory_model is {}; use rc11-lb or rc11", options.memory_model.unknown);
  }
  for (const std::string& name : options.tolerate_races_in) {
    if (detail::is_function_name(name)) continue;
    return fmt::format(".tolerate_races_in has \"{}\"; use {}", name,
                       detail::what_a_function_name_is);
  }
  if (options.spurious < 0) return ".spurious is negative";
  if (options.relacy_preemptions.value_or(0) < 0) return ".relacy_preemptions is negative";
  if (options.max_steps == 0) return ".max_steps is zero";
  if (options.stack_size < least_stack ||
      options.stack_size > detail::model_memory::max_stack_size) {
    return ".stack_size must be from 4 KiB to 256 MiB";
  }
  return "";
}

memory_model memory_model_to_use(const model_options& options, const search_options& search) {
  const auto recorded = search.schedule ? detail::memory_model_in(*search.schedule) : std::nullopt;
  return recorded.value_or(memory_model_of(options, search));
}

// A token from a search of cells alone lacks the steps that the hooks add, such as a thread's end.
result or_replay_on_cells(result found, const detail::search_request& request) {
  if (!request.search.schedule || found.verdict != verdict::incomplete ||
      detail::is_unmodified_program) {
    return found;
  }
  result on_cells = detail::make_seam_run(request)->search();
  return on_cells.verdict == verdict::failed ? std::move(on_cells) : std::move(found);
}

// Searches again for as long as that brings new facts about the program. Those who share a search
// have to do that together.
result search_with_hooks(const detail::search_request& request, search_options search) {
  constexpr double least_limit = 1e-6;  // zero would mean none
  if (search.schedule) {
    search.facts = detail::facts_in(*search.schedule);
  } else {
    search.facts.merge(detail::assumptions::of(request.model).as_facts());
  }
  for (;;) {
    const auto start = std::chrono::steady_clock::now();
    result found =
        detail::make_instrumented_run({request.body, request.model, search, request.memory_model})
            ->search();
    found.assumptions = detail::assumptions::among(search.facts).as_words();
    if (!found.must_restart || search.share) return found;
    search.facts = std::move(found.facts);
    if (search.time_limit <= 0) continue;
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    search.time_limit = std::max(search.time_limit - spent.count(), least_limit);
  }
}

// Shards cannot tell each other what they find, so each first takes the same samples.
search_options with_facts_of_samples(const detail::search_request& request) {
  constexpr std::uint64_t samples = 256;
  search_options search = request.search;
  if (!search.share || !search.share->counts_each_core || !search.facts.empty()) return search;
  search_options sampling = search;
  sampling.share.reset();
  sampling.samples = samples;
  search.facts = search_with_hooks(request, sampling).facts;
  return search;
}

result run_engine(const detail::search_request& request) {
  // Model stacks and arenas lie at fixed addresses.
  static std::mutex one_search;
  const std::lock_guard lock(one_search);
  detail::link_interception();
  detail::model_memory::find_c_library();
  try {
    if (request.search.engine != engine::rc11) {
      if (detail::stop_watching_code != nullptr) detail::stop_watching_code();
      return detail::make_relacy_run(request)->search();
    }
    if (detail::make_instrumented_run == nullptr) return detail::make_seam_run(request)->search();
    result found = search_with_hooks(request, with_facts_of_samples(request));
    return or_replay_on_cells(std::move(found), request);
  } catch (const std::system_error& error) {
    return {.verdict = verdict::incomplete, .message = error.what()};
  }
}

}  // namespace

result explore(const std::function<void()>& body, const model_options& options,
               const search_options& search) {
  if (detail::model_run* outer = detail::running_model()) {
    outer->fail(failure_kind::misuse, "explore() was called inside a model", detail::nowhere);
  }
  if (const std::string fault = fault_in(options); !fault.empty()) {
    return {.engine = search.engine,
            .verdict = verdict::failed,
            .failure = failure{.kind = failure_kind::misuse, .message = fault, .summary = fault}};
  }
  if (search.engine != engine::rc11 && (search.share || search.samples != 0)) {
    return {.engine = search.engine,
            .verdict = verdict::skipped,
            .ok = true,
            .message = "only rc11 can sample or share a search"};
  }
  if (search.engine != engine::rc11 && detail::is_unmodified_program) {
    return {.engine = search.engine,
            .verdict = verdict::skipped,
            .ok = true,
            .memory = "all",
            .message = "only rc11 can run instrumented code"};
  }
  if (!options.engines.contains(search.engine)) {
    return {.engine = search.engine,
            .verdict = verdict::skipped,
            .ok = true,
            .message = fmt::format("the model is not for {}", to_string(search.engine))};
  }
  const auto start = std::chrono::steady_clock::now();
  result found = run_engine({body, options, search, memory_model_to_use(options, search)});
  found.engine = search.engine;
  found.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (search.share && found.verdict == verdict::exhausted) {
    found.share_finished = true;
    found.verdict = verdict::incomplete;
    found.message = "this is one share of the search, and proves nothing by itself";
  }
  detail::judge(found, options);
  return found;
}

}  // namespace fencepost
