// Runs the model along a core, and builds its graph.
//
// The threads take the core's steps in its order, and stop after their last. A read that comes
// before its source is given the value that the core expects, and is linked when the source runs.
//
// On values that are only guessed, a thread may take other steps than the core's. So a step is
// recognised by its operation, address and site. One that the core lacks is an *extra* step, which
// reads the latest write that its thread knows of, and writes after that.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "search/cycles/core.hpp"
#include "search/script.hpp"

namespace fencepost::detail::exact {

// Those that a CAS no longer needs, because a probe has let it succeed. Until they are counted, any
// CAS that follows from the same site looks like one of them.
struct retries {
  int cas;
  int count;
  int last;  // of the core's steps that look like one
};

// Asks which writes a thread still makes if one of its reads returns another value.
struct probe {
  int read;
  std::uint64_t value;
  std::vector<int> awaited;      // the run takes out each of these writes that it gets to
  std::vector<int> unchanged{};  // and adds it here if it has the same value
  bool faulted = false;
  std::optional<retries> spared{};  // from an earlier run of this probe
  // A *turn* is a later operation from the site of the read, as in a loop.
  std::vector<int> late{};  // the unchanged writes that took more turns to get to than in the core
  int steps_after = 0;      // how far the thread goes on once nothing is awaited; counts down
  int turns_after = 0;      // among those steps
};

class core_run final : public script {
 public:
  explicit core_run(graph& built) : graph_(built) {}

  // Each empties the graph for one run. With a probe, other reads keep the values in the core.
  void prepare(const core& followed, probe* asked = nullptr);
  // The same, but threads that have no step run as well, up to their first operation.
  void prepare_whole(const core& followed);

  // After the run: whether it took the core's steps and no others, each with its source's value.
  bool was_faithful() const;
  // What it did take, with the values that each read's source gave in the end. Nothing if a source
  // was not taken.
  std::optional<core> taken() const;
  // After a probe: the first CAS for whose retries it may have mistaken other steps.
  std::optional<retries> spared_retries() const;
  // Whether this step of the core was a weak CAS that succeeded only because of the cycle.
  bool matched_anew(int step) const {
    return records_[step].write != nullptr && steps_[step].may_fail_anew;
  }
  const event& event_of(int step) const { return *records_[step].first_half; }

 private:
  struct record {
    event* first_half = nullptr;
    event* write = nullptr;
    std::uint64_t key = 0;
  };

  struct thread_state {
    std::vector<int> left;  // its steps that have not been taken, the next one last
    int announced = core_step::none;
    bool has_extra_step = false;
    bool has_new_write = false;
    const site* pending_site = nullptr;  // of the operation that it has announced and not taken
  };

  graph& built() override { return graph_; }
  bool announce(const announcement& next) override;
  void add_access(event& access) override;
  void add_choice(event& choice) override;
  thread_set children(int thread) const override;
  void note_faults(thread_set faulted) override;
  bool decide(event& added) override;
  thread_set next_threads(thread_set runnable, thread_set waiting) const override;
  bool has_steps_for(int thread) const override;

  int find_step(const announcement& next) const;
  bool has_come_round(const core_step& later) const;
  int begin_step(event& added);
  int last_access(const event& access) const;
  int latest_known_write(const event& access) const;
  std::uint64_t rank_for_extra_store(const event& store) const;
  bool is_new_write(int step) const;
  std::uint64_t value_in_probe(const event& read, int index, const event* source) const;
  event& stand_in_for(const event& read, int index) const;
  void keep_up_with_thread(const event& read, int index);
  void give_source(event& read, int index);
  void place(event& write, int index);
  void strike_out(const event& write, int step);
  bool is_turn(const core_step& step) const;
  bool is_late(int write) const;

  graph& graph_;
  const core* followed_ = nullptr;
  probe* probe_ = nullptr;
  core steps_;  // the core's, as this run took them, and then the extra ones
  std::vector<record> records_;
  std::vector<int> order_;
  std::vector<int> step_by_stamp_;  // of writes
  std::vector<int> unlinked_;
  std::array<thread_state, thread_numbers> threads_;
  thread_set with_steps_ = 0;
  thread_set needed_ = 0;  // they must run even with no step left, as a join waits for them
};

}  // namespace fencepost::detail::exact
