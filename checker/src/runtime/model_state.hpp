// What a model keeps in the checker during one run, whichever engine runs it: its observations,
// labels and simulated clocks, and the old values of cells that outlive it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fencepost/result.hpp>

#include "runtime/step_note.hpp"
#include "support/thread_set.hpp"

namespace fencepost::detail {

namespace names {
class journal;
}

class model_state {
 public:
  model_state();
  model_state(const model_state&) = delete;
  model_state& operator=(const model_state&) = delete;
  ~model_state();

  // Takes back the heap, and what the last run did to outside cells.
  void begin_run();
  // Around each group of threads: hands the clock down, then gathers clocks and observations.
  void threads_start(int parent, thread_set children, bool interchangeable);
  void threads_joined(int parent, thread_set children);
  // After a complete run: adds it, with its outcome and the labels that it reached.
  void count_execution(result& found);

  void observe(int thread, std::string_view text);
  void reach(std::string_view label);
  void label(const void* object, std::string_view name);
  bool preserve(void* address, std::size_t size);
  std::int64_t& time(int thread);

  // The model's process has ended, so it is no fault that its other threads wait for ever.
  void note_exit() { has_exited_ = true; }
  bool has_exited() const { return has_exited_; }

  // For the run whose trace will be shown. Only then are labels and notes kept.
  void start_describing() { describing_ = true; }
  bool is_describing() const { return describing_; }
  const std::map<const void*, std::string>& labels() const { return labels_; }
  // For the running thread. `object` is what it accesses, and `value` what it writes there.
  step_note note(int thread, occasion why, const void* object = nullptr, std::uint64_t value = 0);
  void note_plain_access(int thread, std::uintptr_t code, const void* object);
  step_note note_of_plain_access(int thread, std::uintptr_t code, const void* object);
  names::journal& journal();
  const std::string& outcome() const { return threads_[0].observed; }

 private:
  struct thread_record {
    std::string observed;
    std::int64_t time = 0;
  };

  void restore_outside_cells();

  bool describing_ = false;
  bool has_exited_ = false;
  bool clocks_used_ = false;
  thread_set observers_ = 0;
  thread_set interchangeable_ = 0;
  std::array<thread_record, thread_numbers> threads_;
  std::map<const void*, std::string> labels_;
  std::unique_ptr<names::journal> journal_;
  std::map<std::string, bool, std::less<>> reached_ever_;  // true once a complete execution did
  std::vector<std::pair<const std::string, bool>*> reached_now_;
  std::map<void*, std::vector<std::byte>> preserved_;
};

}  // namespace fencepost::detail
