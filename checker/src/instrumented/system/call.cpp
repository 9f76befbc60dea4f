#include "instrumented/system/call.hpp"

#include <fmt/core.h>

#include <cstring>

#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::uint32_t destroyed_mark = 0xdead'0b1e;

}  // namespace

atomic_outcome apply(const void* word, const transition& rule, std::uint64_t operand,
                     ordering order, if_impossible then) {
  const auto modes = static_cast<std::uint8_t>(order);
  const bool waits = then != if_impossible::fail;
  // A call that fails does not synchronise.
  return this_execution().operate(
      {.address = word,
       .rule = &rule,
       .operand = operand,
       .waits = waits,
       .may_time_out = then == if_impossible::wait_until_timeout,
       .read_mode = static_cast<std::uint8_t>(waits ? modes & exact::mode::acquire : 0),
       .update_mode = modes,
       .keeps_order = true},
      caller());
}

bool happens_spuriously() {
  return this_run().context().model.spurious != 0 &&
         this_execution().happens_spuriously(exact::operation::spurious_wake, caller());
}

bool times_out() { return this_execution().choose(exact::operation::timeout, 2, caller()) != 0; }

void require_alive(const void* mark, std::string_view noun) {
  std::uint32_t found = 0;
  std::memcpy(&found, mark, sizeof found);
  const bool is_unwritten =
      model_memory::is_heap(mark) && found == model_memory::filling * 0x0101'0101U;
  if (found != destroyed_mark && !is_unwritten) return;
  const ordinary_heap scope;
  this_execution().fail(
      is_unwritten ? failure_kind::uninitialised : failure_kind::use_after_destroy,
      fmt::format("a thread uses a {} that {}", noun,
                  is_unwritten ? "was never initialised" : "has been destroyed"),
      caller());
}

void mark_destroyed(void* mark) { std::memcpy(mark, &destroyed_mark, sizeof destroyed_mark); }

void misuse(std::string_view summary) {
  this_execution().fail(failure_kind::misuse, summary, caller());
}

void refuse(std::string_view what) {
  const ordinary_heap scope;
  // The unwinder finds the user's line through libraries that keep no frame pointer.
  const source_place line = describe_caller();
  this_execution().give_up(fmt::format(
      "the model called {} at {}, which the checker does not model. To check this code, define "
      "that function in the model's program",
      what,
      line.file.empty() ? name_code(this_thread().entry().return_address()) : to_string(line)));
}

bool is_called_by_library() { return is_library_code(this_thread().entry().return_address()); }

}  // namespace fencepost::detail::instrumented
