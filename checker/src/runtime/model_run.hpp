// One search of one model, as the model's own calls see it. Each front end of the exact engine
// implements this, and so does the adapter for Relacy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fencepost/model.hpp>

#include "runtime/model_memory.hpp"
#include "runtime/search_context.hpp"

namespace fencepost::detail {

class model_run : public runtime {
 public:
  explicit model_run(const search_request& request) : context_(request) {}
  model_run(const model_run&) = delete;
  model_run& operator=(const model_run&) = delete;
  virtual ~model_run() = default;

  // Sets `active` and enters an arena only while the model's code runs. The verdict is exhausted,
  // bounded, sampled, failed or incomplete; explore() judges vacuity and .expect.
  virtual result search() = 0;

  // These end the execution from one of its threads, and may be called from a signal handler
  // there. The first two end the search as well: as failed, and as incomplete.
  [[noreturn]] virtual void fail(failure_kind kind, std::string_view summary, place where) = 0;
  [[noreturn]] virtual void give_up(std::string_view reason) = 0;
  virtual void discard() = 0;  // does not return either; the other threads may go on

  // A false check() or assert() is no branch: in the middle of a cycle, the thread goes on past it.
  virtual bool is_in_cycle() const { return false; }
  virtual void fail_and_go_on(failure_kind kind, std::string_view summary, place where) {
    fail(kind, summary, where);
  }
  // Whether the run's values are only guesses, so that nothing in it counts.
  virtual bool is_speculating() const { return false; }

  virtual int current_thread() const = 0;
  virtual moment now();
  // A freed block of the model's heap for this allocation to have, or null for a new one.
  virtual void* block_to_reuse(std::size_t /*size*/, std::size_t /*alignment*/, place /*where*/) {
    return nullptr;
  }
  virtual void allocated(const void* /*block*/) {}
  // A block of the model's heap is about to be freed.
  virtual void freeing(const void* block, std::size_t size, place where) = 0;
  // The current thread has reached a label, or added to the outcome.
  virtual void note_label(std::string_view /*label*/) {}
  virtual void note_observation() {}
  // See exact/inferred_symmetry.hpp. These need a run that checks all memory.
  virtual void keep_conduct(bool /*wanted*/) {}
  virtual std::span<const std::uint64_t> conduct_of(int /*thread*/) { return {}; }
  // A quick way to the running thread's frames, innermost first: each return address, and then
  // where that frame lies. Returns false if there is none, and they have to be unwound.
  virtual bool list_frames(std::vector<std::uintptr_t>& /*frames*/, std::size_t /*most*/) {
    return false;
  }
  // Whether races are looked for in all plain memory, and not only in cells.
  virtual bool checks_all_memory() const { return false; }

  bool preserve(void* address, std::size_t size) final {
    return context_.state.preserve(address, size);
  }
  std::int64_t& time() final { return context_.state.time(current_thread()); }
  search_context& context() { return context_; }
  const search_context& context() const { return context_; }

  // An engine calls these on a new thread. An exception that escapes is a failure, as is a leak
  // after the body.
  void run_body();
  void run_member(const thread_group& group, int index) {
    try {
      group.run(group.context, index);
    } catch (...) {
      fail_by_exception();
    }
  }

 private:
  virtual void call_body() { context_.body(); }
  [[noreturn]] void fail_by_exception();

  search_context context_;
};

// The search whose model is running on this thread, or null.
inline model_run* running_model() noexcept { return static_cast<model_run*>(active); }

void link_interception();
// Set if the program links fencepost::instrumented_main, where the seam's types are the library's.
inline constinit bool is_unmodified_program = false;

// Nothing if the bytes are no schedule of the exact engine.
std::optional<memory_model> memory_model_in(std::string_view schedule);
std::set<std::string> facts_in(std::string_view schedule);

std::unique_ptr<model_run> make_seam_run(const search_request& request);
std::unique_ptr<model_run> make_relacy_run(const search_request& request);
// Null unless the program is compiled with the hooks.
[[gnu::weak]] std::unique_ptr<model_run> make_instrumented_run(const search_request& request);
// Likewise. While the result lives, a forked search of such a model need not scan the code.
[[gnu::weak]] std::shared_ptr<void> prepare_instrumented_runs(const model_options& options);
// Likewise. Undoes that in this process, for an engine that does not watch the code.
[[gnu::weak]] void stop_watching_code();
// Likewise. Call it on taking over SIGTRAP, before any code that may have a breakpoint.
[[gnu::weak]] void keep_watching_code();

}  // namespace fencepost::detail
