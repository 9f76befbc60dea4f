// The exact engine's front end for code written on the seam, whose checked types already say what
// each operation is.
#pragma once

#include "exact/execution.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail::seam {

class front_end : public model_run {
 public:
  explicit front_end(const search_request& request)
      : front_end(request, {.advice_on_spinning = "write it with fencepost::spin_until"}) {}

  result search() override { return execution_.search(); }
  [[noreturn]] void fail(failure_kind kind, std::string_view summary, place where) final;
  [[noreturn]] void give_up(std::string_view reason) final;
  [[noreturn]] void discard() final;
  bool is_in_cycle() const final { return execution_.is_in_cycle(); }
  void fail_and_go_on(failure_kind kind, std::string_view summary, place where) final {
    execution_.fail_and_go_on(kind, summary, where);
  }
  bool is_speculating() const final { return execution_.is_speculating(); }
  int current_thread() const final { return execution_.current_thread(); }
  moment now() final { return execution_.now(); }
  void freeing(const void* block, std::size_t size, place where) override;

  atomic_outcome perform(const atomic_op& op) final;
  std::uint64_t access(const plain_op& op) final;
  void fence(const order_ref& order) final;
  void notify(const void* atomic, value_type type, bool all, place where) final;
  void lock(const void* mutex, place where) final;
  bool try_lock(const void* mutex, place where) final;
  void unlock(const void* mutex, place where) final;
  bool wait_for_signal(const void* condition, const void* mutex, bool timed, place where) final;
  void signal(const void* condition, bool all, place where) final;
  std::uint64_t begin_attempt() final { return execution_.steps_taken(); }
  void attempt_failed(std::uint64_t mark, place where) final;
  void run_threads(const thread_group& group) override;
  int choose(int count, place where) final;

  exact::execution& execution() { return execution_; }

 protected:
  front_end(const search_request& request, const exact::front_end_traits& traits)
      : model_run(request), execution_(*this, traits) {}

 private:
  exact::execution execution_;
};

}  // namespace fencepost::detail::seam
