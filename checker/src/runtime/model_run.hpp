// The engine interface. An engine derives from model_run, implements the operations of `runtime`
// and the few below, and leaves here what is the same for all: memory, sites, outcomes, verdicts.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fencepost/model.hpp>

#include "runtime/model_memory.hpp"
#include "runtime/sites.hpp"

namespace fencepost::detail {

struct search_request {
  const std::function<void()>& body;
  const model_options& model;
  const search_options& search;
};

class model_run : public runtime {
 public:
  explicit model_run(const search_request& request);
  model_run(const model_run&) = delete;
  model_run& operator=(const model_run&) = delete;
  virtual ~model_run();

  // Sets `active` and enters an arena only while the model's code runs. The verdict is exhausted,
  // bounded, sampled, failed or incomplete; explore() judges vacuity and .expect.
  virtual result search() = 0;

  // These end the execution from one of its threads, and may be called from a signal handler
  // there. The first two end the search as well: as failed, and as incomplete.
  [[noreturn]] virtual void fail(failure_kind kind, std::string_view summary, place where) = 0;
  [[noreturn]] virtual void give_up(std::string_view reason) = 0;
  virtual void discard() = 0;  // does not return either; the other threads may go on

  virtual int current_thread() const = 0;
  virtual moment now();
  // A block of the model's heap is about to be freed.
  virtual void freeing(const void* block, std::size_t size, place where);

  void observe(std::string_view text);
  void reach(std::string_view label);
  void label(const void* object, std::string_view name);
  bool preserve(void* address, std::size_t size) final;
  std::int64_t& time() final;

 protected:
  // Before each run of the body: takes back the heap, and what the last run did to outside cells.
  void begin_execution();
  // Around each group of threads: hands the clock down, then gathers clocks and observations.
  void threads_start(int parent, thread_set children);
  void threads_joined(int parent, thread_set children);
  // Run on the new thread. An exception that escapes is a failure, as is a leak after the body.
  void run_body();
  void run_member(const thread_group& group, int index) {
    if (group.interchangeable) interchangeable_ |= thread_bit(current_thread());
    try {
      group.run(group.context, index);
    } catch (...) {
      fail_by_exception();
    }
  }
  // After a complete execution: adds its outcome and labels to found_.
  void count_execution();
  // Between executions. If so, found_ has become incomplete.
  bool out_of_time();
  // Fails as a misuse unless the site's order is legal for its operation.
  void require_legal(const site& used, place where);

  const std::string& outcome() const { return threads_[0].observed; }

  const std::function<void()>& body_;
  const model_options& model_;
  const search_options& search_;
  site_table sites_;
  result found_;
  // Whether label() is recorded. Set it for the run whose trace will be shown.
  bool describing_ = false;
  std::map<const void*, std::string> labels_;

 private:
  struct thread_record {
    std::string observed;
    std::int64_t time = 0;
  };

  [[noreturn]] void fail_by_exception();
  void restore_outside_cells();

  std::array<thread_record, thread_numbers> threads_;
  thread_set observers_ = 0;
  thread_set interchangeable_ = 0;
  bool clocks_used_ = false;
  std::map<std::string, bool, std::less<>> reached_ever_;  // true once a complete execution did
  std::vector<std::pair<const std::string, bool>*> reached_now_;
  std::map<void*, std::vector<std::byte>> preserved_;
  std::uint64_t runs_ = 0;
  std::chrono::steady_clock::time_point started_;
};

// The search whose model is running on this thread, or null.
inline model_run* running_model() noexcept { return static_cast<model_run*>(active); }

void link_interception();

std::unique_ptr<model_run> make_rc11_run(const search_request& request);
std::unique_ptr<model_run> make_relacy_run(const search_request& request);
// Null unless the program links fencepost::instrumented_main.
[[gnu::weak]] std::unique_ptr<model_run> make_instrumented_run(const search_request& request);

}  // namespace fencepost::detail
