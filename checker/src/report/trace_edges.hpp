// The relations between a trace's steps, whichever engine made it.
#pragma once

#include <vector>

#include <fencepost/trace.hpp>

namespace fencepost::detail {

bool is_lifetime_step(const trace_step& step);
bool is_atomic_read(const trace_step& step);  // or an update
bool is_write(const trace_step& step);        // atomic or plain, or an update
bool is_thread_step(const trace_step& step);  // a spawn or a join

// Steps are named by their indices in the trace, and -1 is none.
class trace_edges {
 public:
  explicit trace_edges(const trace& whole);

  const trace& whole() const { return whole_; }
  int size() const { return static_cast<int>(whole_.steps.size()); }
  int threads() const { return threads_; }
  const trace_step& operator[](int index) const { return whole_.steps[index]; }

  // A statistic's steps have no edges but these: nothing depends on what it counts.
  const std::vector<int>& follows(int index) const { return follows_[index]; }
  int previous(int index) const { return previous_[index]; }  // in its thread
  int last_of(int thread) const { return thread < threads_ ? last_[thread] : -1; }

  bool is_statistic(int index) const;
  int source(int index) const;
  int overwritten_by(int index) const { return is_statistic(index) ? -1 : overwritten_by_[index]; }
  int first_spawn() const { return first_spawn_; }

  // Adds to `past` all that leads to the seeds, by program order, reads-from and happens-before.
  void add_causes(std::vector<int> seeds, std::vector<bool>& past) const;

 private:
  void infer_happens_before();
  void infer_coherence();
  void find_statistics();

  const trace& whole_;
  int threads_ = 1;
  int first_spawn_ = -1;
  std::vector<int> previous_;
  std::vector<int> last_;
  std::vector<std::vector<int>> follows_;
  std::vector<int> overwritten_by_;
  std::vector<bool> statistics_;  // by location
};

}  // namespace fencepost::detail
