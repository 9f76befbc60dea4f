// Finds the threads of one parallel() that are interchangeable, though nobody has said so.
//
// A thread's *history* is what it has been told and what it has done: its operations with their
// values, and its conduct besides, which the front end logs. Some adjacent threads are
// interchangeable if each of them, told what any of them was told in any execution, does just the
// same. Every execution that search/symmetry.hpp then leaves out is one that it keeps, with the
// threads renumbered.
//
// So this guesses from the first execution, and goes on checking. Whenever a history is new, it
// runs that execution again with each thread in each part. One that acts on its index, its identity
// or an address of its own fails that test sooner or later, and the search starts again without
// symmetry.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_set>
#include <vector>

#include "exact/mirror.hpp"
#include "exact/scheduler.hpp"
#include "runtime/model_run.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

// The threads that are interchangeable with the one before them, as far as the facts say.
thread_set inferred_followers(const search_options& search);

class inferred_symmetry {
 public:
  inferred_symmetry(model_run& model, scheduler& threads);

  // Each is for the run that has just ended, whose state it may overwrite. Either may learn a fact.
  void guess(runner& engine);
  void check(runner& engine);
  // On a cycle a thread is told things that no acyclic execution tells it.
  void note_search_for_cycle();

 private:
  bool remember_run(runner& engine);
  bool plays_all(runner& engine, const casting& parts);
  bool plays_alike(runner& engine, const casting& parts);
  std::uint64_t history_of(int thread);

  model_run& model_;
  scheduler& scheduler_;
  const thread_set followers_;
  bool is_guessing_;
  std::unordered_set<std::uint64_t> checked_;
  std::vector<const event*> steps_;
  std::array<std::vector<std::uint64_t>, thread_numbers> conduct_;
  thread_set stopped_ = 0;
  std::unique_ptr<mirror> mirror_;
};

}  // namespace fencepost::detail::exact
