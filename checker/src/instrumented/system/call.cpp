#include "instrumented/system/call.hpp"

#include <fmt/format.h>

#include "instrumented/threads/spinning.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {

bool update_word_when(void* object, std::optional<std::uint32_t> (*next)(std::uint32_t word),
                      bool trying) {
  if (trying) watch_for_loop_on(object);
  const std::uint32_t mark = this_execution().steps_taken();
  const auto word = static_cast<std::uint32_t>(
      operate_on_word(object, atomic_kind::load, 0, std::memory_order_relaxed).value);
  const std::optional<std::uint32_t> wanted = next(word);
  if (!wanted && trying) return false;
  if (wanted &&
      operate_on_word(object, atomic_kind::strong_cas, *wanted, std::memory_order_acquire, word)
          .wrote) {
    return true;
  }
  // After a lost CAS as well: the execution in which the load comes later is searched too.
  this_execution().attempt_failed(mark, caller());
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

}  // namespace fencepost::detail::instrumented
