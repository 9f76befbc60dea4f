#include "seam/front_end.hpp"

#include "exact/locks.hpp"
#include "search/schedule.hpp"

namespace fencepost::detail {
namespace seam {

void front_end::fail(failure_kind kind, std::string_view summary, place where) {
  execution_.fail(kind, summary, where);
}

void front_end::give_up(std::string_view reason) { execution_.give_up(reason); }

void front_end::discard() { execution_.discard(); }

void front_end::freeing(const void* block, std::size_t size, place where) {
  execution_.check_free(block, size, where);
}

atomic_outcome front_end::perform(const atomic_op& op) { return execution_.operate(op); }

std::uint64_t front_end::access(const plain_op& op) { return execution_.operate(op); }

void front_end::fence(const order_ref& order) { execution_.fence(order); }

void front_end::notify(const void* atomic, value_type type, bool all, place where) {
  execution_.notify(atomic, type, all, where);
}

void front_end::lock(const void* mutex, place where) { exact::lock(execution_, mutex, where); }

bool front_end::try_lock(const void* mutex, place where) {
  return exact::try_lock(execution_, mutex, true, where);
}

void front_end::unlock(const void* mutex, place where) { exact::unlock(execution_, mutex, where); }

bool front_end::wait_for_signal(const void* condition, const void* mutex, bool timed, place where) {
  const bool may_be_spurious = context().model.spurious != 0;
  return exact::wait_for_signal(execution_, {condition, mutex, timed, may_be_spurious}, where);
}

void front_end::signal(const void* condition, bool all, place where) {
  exact::signal(execution_, condition, all, where);
}

void front_end::attempt_failed(std::uint64_t mark, place where) {
  execution_.attempt_failed(static_cast<std::uint32_t>(mark), where);
}

[[gnu::flatten]] void front_end::run_threads(const thread_group& group) {
  exact::team threads(group, execution_.unjoined() != 0);
  execution_.spawn(threads);
  execution_.join(threads, group.where);
}

int front_end::choose(int count, place where) {
  return static_cast<int>(
      execution_.choose(exact::operation::choice, static_cast<std::uint32_t>(count), where));
}

}  // namespace seam

std::optional<memory_model> memory_model_in(std::string_view schedule) {
  const std::optional<exact::schedule> plan = exact::decode_schedule(schedule);
  return plan ? std::optional(plan->memory_model) : std::nullopt;
}

std::set<std::string> facts_in(std::string_view schedule) {
  return exact::decode_schedule(schedule).value_or(exact::schedule{}).facts;
}

std::unique_ptr<model_run> make_seam_run(const search_request& request) {
  return std::make_unique<seam::front_end>(request);
}

}  // namespace fencepost::detail
